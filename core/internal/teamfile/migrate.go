package teamfile

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"multi-agent-mux/core/internal/loop"
)

// UnmarshalJSON also reads a trust record of format 1. That one kept each setting under its key in the team file as
// a JSON value of its own type, and a length of time in nanoseconds under the key with _ns.
func (l *Loop) UnmarshalJSON(data []byte) error {
	var stored map[string]json.RawMessage
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if settings, current := stored["settings"]; current {
		return json.Unmarshal(settings, &l.Settings)
	}
	for key, value := range stored {
		values, err := format1Values(key, value)
		if err != nil {
			return err
		}
		if l.Settings == nil {
			l.Settings = loop.Settings{}
		}
		l.Settings[strings.ReplaceAll(strings.TrimSuffix(key, "_ns"), "_", "-")] = values
	}
	return nil
}

func format1Values(key string, value json.RawMessage) (values []string, err error) {
	var number int64
	switch {
	case key == "exclude":
		err = json.Unmarshal(value, &values)
	case key == "verify":
		values = []string{""}
		err = json.Unmarshal(value, &values[0])
	case strings.HasSuffix(key, "_ns"):
		err = json.Unmarshal(value, &number)
		values = []string{time.Duration(number).String()}
	default:
		err = json.Unmarshal(value, &number)
		values = []string{fmt.Sprint(number)}
	}
	return values, err
}
