package wire

import (
	"encoding/json"
	"time"
)

// SLAs answers version 2 of the SLA request.
type SLAs struct {
	Summaries []SLASummary `json:"slaSummaryList"`
}

// SLASummary is how a job or an action has kept its SLA.
type SLASummary struct {
	ID            Text    `json:"id"`
	ParentID      Text    `json:"parentId,omitempty"`
	AppName       Text    `json:"appName"`
	AppType       Text    `json:"appType"`
	User          Text    `json:"user"`
	NominalTime   Instant `json:"nominalTime"`
	ExpectedStart Instant `json:"expectedStart"`
	ActualStart   Instant `json:"actualStart"`
	ExpectedEnd   Instant `json:"expectedEnd"`
	ActualEnd     Instant `json:"actualEnd"`
	LastModified  Instant `json:"lastModified"`
	// The durations are in milliseconds, and -1 if they are not known.
	ExpectedDuration int64 `json:"expectedDuration"`
	ActualDuration   int64 `json:"actualDuration"`
	// The delays are in minutes.
	StartDelay    *int64 `json:"startDelay,omitempty"`
	EndDelay      *int64 `json:"endDelay,omitempty"`
	DurationDelay *int64 `json:"durationDelay,omitempty"`
	JobStatus     Text   `json:"jobStatus"`
	SLAStatus     Text   `json:"slaStatus"`
	EventStatus   Text   `json:"eventStatus"`
}

// Instant is a time in Unix milliseconds, or a Date if the request named a zone.
type Instant struct {
	Time   time.Time
	AsDate bool
}

// MarshalJSON implements json.Marshaler.
func (i Instant) MarshalJSON() ([]byte, error) {
	if i.AsDate || i.Time.IsZero() {
		return Date{i.Time}.MarshalJSON()
	}
	return json.Marshal(i.Time.UnixMilli())
}
