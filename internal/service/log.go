package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unicode/utf8"

	"flowd/internal/auth"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// maxLogPart is the most that one call of Log returns, in bytes.
const maxLogPart = 1 << 20

// LogRequest names a place in the log of an attempt.
type LogRequest struct {
	Step string
	Item int
	// AttemptID is empty for the latest attempt that has started.
	AttemptID string
	// Offset is the first byte wanted. A negative one counts from the end.
	Offset int64
}

// LogPart is a piece of a log.
type LogPart struct {
	Text string `json:"text"`
	// Next is the Offset of what follows.
	Next int64 `json:"next"`
	// Complete says that nothing follows, now or later.
	Complete bool `json:"complete"`
}

func (s *Service) logOf(runID, attemptID string) *scheduler.Log {
	return &scheduler.Log{Path: filepath.Join(s.config.DataDir, "logs", runID, attemptID+".log"), Limit: s.config.LogLimit}
}

// Log reads a step's log, with the run's secrets masked.
func (s *Service) Log(ctx context.Context, id string, request LogRequest) (LogPart, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return LogPart{}, err
	}
	record, err := s.findAttempt(ctx, id, request)
	if err != nil {
		return LogPart{}, err
	}
	file, err := os.Open(s.logOf(id, record.AttemptID).Path)
	if errors.Is(err, fs.ErrNotExist) {
		return LogPart{Complete: record.Status.Ended()}, nil
	} else if err != nil {
		return LogPart{}, err
	}
	defer file.Close()
	secrets, err := s.secretsOf(ctx, id, record.Through)
	if err != nil {
		return LogPart{}, err
	}
	return readLog(file, request.Offset, secrets, record.Status.Ended())
}

func (s *Service) findAttempt(ctx context.Context, id string, request LogRequest) (workflow.StepRecord, error) {
	attempts, err := s.store.Attempts(ctx, id, request.Step, request.Item)
	if err != nil {
		return workflow.StepRecord{}, err
	}
	for _, record := range slices.Backward(attempts) {
		if record.AttemptID != "" && (request.AttemptID == "" || request.AttemptID == record.AttemptID) {
			return record, nil
		}
	}
	if len(attempts) > 0 && request.AttemptID == "" {
		return attempts[len(attempts)-1], nil // it has not started, so its log is empty
	}
	label := workflow.StepKey{Name: request.Step, Item: request.Item}.Label()
	return workflow.StepRecord{}, fmt.Errorf("attempt at step %s of run %s: %w", label, id, workflow.ErrNotFound)
}

func readLog(file *os.File, offset int64, secrets workflow.Secrets, ended bool) (LogPart, error) {
	info, err := file.Stat()
	if err != nil {
		return LogPart{}, err
	}
	if offset < 0 {
		offset += info.Size()
	}
	offset = min(max(offset, 0), info.Size())
	end := min(offset+maxLogPart, info.Size())

	// The margins let a secret be recognised where it crosses an edge of the part.
	margin := int64(utf8.UTFMax)
	if len(secrets) > 0 {
		margin += int64(len(secrets[0]))
	}
	from := max(offset-margin, 0)
	data, err := io.ReadAll(io.NewSectionReader(file, from, end+margin-from))
	if err != nil {
		return LogPart{}, err
	}
	text := secrets.Blot(string(data))
	stop := min(int(end-from), len(text))
	for stop < len(text) && !utf8.RuneStart(text[stop]) {
		stop++
	}
	next := from + int64(stop)
	return LogPart{Text: text[min(int(offset-from), stop):stop], Next: next, Complete: ended && next >= info.Size()}, nil
}

// secretsCache holds the secrets of the run whose logs were read last, since a run's logs are mostly read in a
// row and its definition may be large.
type secretsCache struct {
	mu      sync.Mutex
	runID   string
	rerun   int
	secrets workflow.Secrets
}

func (s *Service) secretsOf(ctx context.Context, id string, rerun int) (workflow.Secrets, error) {
	cache := &s.secrets
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.runID != id || cache.rerun != rerun {
		wf, err := s.store.Definition(ctx, id)
		if err != nil {
			return nil, err
		}
		cache.runID, cache.rerun, cache.secrets = id, rerun, wf.Secrets()
	}
	return cache.secrets, nil
}
