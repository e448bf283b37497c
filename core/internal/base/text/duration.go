package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads a number of seconds, or a duration with its unit.
func ParseDuration(value string) (time.Duration, error) {
	spelled := value
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		spelled += "s"
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(spelled, "d"), 10, 32); err == nil {
		spelled = fmt.Sprint(24*days, "h")
	}
	duration, err := time.ParseDuration(spelled)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a length of time; give seconds (90) or a unit (15m, 2h)", value)
	}
	return duration, nil
}
