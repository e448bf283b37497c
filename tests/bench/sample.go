package main

import (
	"fmt"
	"slices"
	"time"
)

type sample []time.Duration

// alternate takes turns between the things to time, so that they meet the same machine. The first turn only warms up.
func alternate(times int, timed ...func() time.Duration) []sample {
	samples := make([]sample, len(timed))
	for turn := range times + 1 {
		for i, one := range timed {
			if took := one(); turn > 0 {
				samples[i] = append(samples[i], took)
			}
		}
	}
	return samples
}

func (s sample) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[(len(s)*p+99)/100-1]
}

func (s sample) median() time.Duration { return s.percentile(50) }

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func mb(bytes uint64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

// ratioRow prints a time as a multiple of its yardstick.
func ratioRow(measure string, took time.Duration, yardstick string, base time.Duration, goal float64) {
	ratio := float64(took) / float64(base)
	row(measure, fmt.Sprintf("%s, %.2g times %s (%s)", ms(took), ratio, yardstick, ms(base)),
		fmt.Sprint(goal, " times"), ratio <= goal)
}
