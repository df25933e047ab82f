// Package duck runs plans on DuckDB: it writes their SQL, lends DuckDB the Go functions and
// tables that the SQL names, and brings the rows back as column vectors.
package duck

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	api "github.com/duckdb/duckdb-go-bindings"
)

// maxIdle is how many instances a pool keeps open for reuse.
const maxIdle = 4

// Pool opens DuckDB instances as they are needed. Each runs one statement at a time, so that
// a statement that exhausts its memory does not fail another.
type Pool struct {
	spillDir    string
	memoryLimit int64

	mutex  sync.Mutex
	idle   []*instance
	opened int

	rowCounts footerCache[int64]
	schemas   footerCache[Schema]
}

// NewPool makes a pool whose queries spill under a folder once they pass the limit, in bytes.
// A limit of 0 is 40% of the machine's memory.
func NewPool(spillDir string, memoryLimit int64) *Pool {
	return &Pool{spillDir: spillDir, memoryLimit: memoryLimit}
}

// Close closes the idle instances.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, in := range p.idle {
		in.close()
	}
	p.idle = nil
}

func (p *Pool) take() (*instance, error) {
	p.mutex.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		in := p.idle[last]
		p.idle = p.idle[:last]
		p.mutex.Unlock()
		return in, nil
	}
	p.opened++
	first := p.opened == 1
	p.mutex.Unlock()
	if first {
		p.removeOrphans()
	}
	return p.open()
}

func (p *Pool) put(in *instance) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if in.broken || len(p.idle) == maxIdle {
		in.close()
		return
	}
	p.idle = append(p.idle, in)
}

// TempDir makes a folder that is removed once this process has ended, if the caller has not done so.
func (p *Pool) TempDir() (string, error) {
	if err := os.MkdirAll(p.spillDir, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(p.spillDir, strconv.Itoa(os.Getpid())+"-")
}

func (p *Pool) removeOrphans() {
	entries, _ := os.ReadDir(p.spillDir) // a missing folder has none
	for _, entry := range entries {
		owner, _, _ := strings.Cut(entry.Name(), "-")
		if pid, err := strconv.Atoi(owner); err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			_ = os.RemoveAll(filepath.Join(p.spillDir, entry.Name())) // the next process tries again
		}
	}
}

// instance is an in-memory database with one connection.
type instance struct {
	db       api.Database
	conn     api.Connection
	spillDir string
	current  *execution // for the callbacks
	// registered holds the names of the scalar functions that call kernels.
	registered map[string]bool
	broken     bool
}

func (p *Pool) open() (*instance, error) {
	spillDir, err := p.TempDir()
	if err != nil {
		return nil, err
	}
	limit := "40%"
	if p.memoryLimit > 0 {
		limit = strconv.FormatInt(p.memoryLimit, 10) + "B"
	}
	var config api.Config
	api.CreateConfig(&config)
	defer api.DestroyConfig(&config)
	for _, option := range [][2]string{
		{"memory_limit", limit},
		{"temp_directory", spillDir},
		{"autoinstall_known_extensions", "false"},
		{"autoload_known_extensions", "false"},
		{"enable_external_file_cache", "false"}, // an overwrite reuses file names
	} {
		if api.SetConfig(config, option[0], option[1]) != api.StateSuccess {
			return nil, fmt.Errorf("DuckDB refuses %s=%s", option[0], option[1])
		}
	}
	in := &instance{spillDir: spillDir, registered: map[string]bool{}}
	message := "no connection"
	if api.OpenExt("", &in.db, config, &message) != api.StateSuccess || api.Connect(in.db, &in.conn) != api.StateSuccess {
		in.close()
		return nil, fmt.Errorf("open DuckDB: %s", message)
	}
	err = errors.Join(in.registerTable(), in.exec("SET error_on_division_by_zero=false; SET enable_progress_bar=true; SET enable_progress_bar_print=false"))
	if err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *instance) exec(sql string) error {
	var result api.Result
	defer api.DestroyResult(&result)
	if api.Query(in.conn, sql, &result) != api.StateSuccess {
		return in.failure(api.ResultError(&result))
	}
	return nil
}

func (in *instance) close() {
	api.Disconnect(&in.conn)
	api.Close(&in.db)
	_ = os.RemoveAll(in.spillDir) // else removeOrphans does
}
