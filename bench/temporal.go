package main

import "encoding/json"

// temporalResult is what tools/temporal-bench prints.
type temporalResult struct {
	Seconds      float64 `json:"seconds"`
	StartSeconds float64 `json:"start_seconds"`
	IdleRSSMiB   float64 `json:"idle_rss_mib"`
}

func temporal(workload ...string) (result temporalResult, err error) {
	printed, err := output("", tool("temporal-bench", "run"), workload...)
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(printed, &result)
}
