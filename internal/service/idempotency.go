package service

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"flowd/internal/auth"
	"flowd/workflow"
)

// maxKeyLength limits an idempotency key, in bytes.
const maxKeyLength = 255

// ErrKeyReused is the error for an idempotency key that came with another request before.
var ErrKeyReused = errors.New("the idempotency key was used for another request")

// keyLocks makes requests with one key take turns. Keys share a lock by the first byte of their hash.
type keyLocks [256]sync.Mutex

// submitOnce starts a run unless the caller has used the key before. The key is stored in the run's first commit.
func (s *Service) submitOnce(ctx context.Context, request SubmitRequest) (*workflow.Run, error) {
	if len(request.IdempotencyKey) > maxKeyLength {
		return nil, invalidf("an idempotency key has at most %d bytes", maxKeyLength)
	}
	content, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(auth.CallerOf(ctx).Name + "\n" + request.IdempotencyKey))
	submission := workflow.Submission{Key: fmt.Sprintf("%.16x", key), Digest: fmt.Sprintf("%.16x", sha256.Sum256(content))}
	s.keys[key[0]].Lock()
	defer s.keys[key[0]].Unlock()
	switch id, digest, err := s.store.Submitted(ctx, submission.Key); {
	case errors.Is(err, workflow.ErrNotFound):
		return s.submit(ctx, request, workflow.Run{Submission: submission})
	case err != nil:
		return nil, err
	case digest != submission.Digest:
		return nil, fmt.Errorf("%w, which started run %s", ErrKeyReused, id)
	default:
		return s.Get(ctx, id)
	}
}
