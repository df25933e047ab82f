package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"sync"

	"flowd/workflow"
)

// maxCachedBytes limits the stored size of the definitions that are kept decoded.
const maxCachedBytes = 16 << 20

// storedWorkflow is how a run or a deployment refers to its workflow.
type storedWorkflow struct {
	hash       string
	properties properties
}

// properties is the part of a workflow that differs from one submission to the next.
type properties struct {
	Properties map[string]string `json:"properties,omitempty"`
	Submitted  map[string]string `json:"submitted,omitempty"`
}

func propertiesOf(wf *workflow.Workflow) *properties {
	return &properties{Properties: wf.Properties, Submitted: wf.Submitted}
}

// saveDefinition stores a workflow without its properties, once, and returns its key.
func (c *session) saveDefinition(wf *workflow.Workflow) (string, error) {
	shared := *wf
	shared.Properties, shared.Submitted = nil, nil
	body, err := json.Marshal(&shared)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	return hash, c.exec(`INSERT INTO definitions (hash, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash, string(body))
}

// definitionCache spares each look at a run the decoding of its definition. It starts afresh when it is full.
type definitionCache struct {
	mu     sync.Mutex
	byHash map[string]workflow.Workflow
	bytes  int
}

// load gives a workflow whose properties are the caller's own, and whose other parts are shared.
func (cache *definitionCache) load(c *session, stored storedWorkflow) (*workflow.Workflow, error) {
	cache.mu.Lock()
	wf, found := cache.byHash[stored.hash]
	cache.mu.Unlock()
	if !found {
		var body []byte
		if err := c.row(`SELECT body FROM definitions WHERE hash = $1`, stored.hash).Scan(&body); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(body, &wf); err != nil {
			return nil, err
		}
		cache.add(stored.hash, wf, len(body))
	}
	wf.Properties, wf.Submitted = stored.properties.Properties, stored.properties.Submitted
	return &wf, nil
}

func (cache *definitionCache) add(hash string, wf workflow.Workflow, size int) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.bytes += size; cache.byHash == nil || cache.bytes > maxCachedBytes {
		cache.byHash, cache.bytes = map[string]workflow.Workflow{}, size
	}
	cache.byHash[hash] = wf
}
