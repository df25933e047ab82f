package tpc

import (
	"context"
	"errors"
	"slices"

	"flowd/engine"
	"flowd/internal/vfs"
)

// Session is flowd's engine with a dataset's tables declared.
type Session struct {
	engine  *engine.Engine
	session *engine.Session
}

// Open starts an engine on an empty data folder, with the dataset's folder as its file system.
func (d *Dataset) Open(ctx context.Context, dataDir string) (*Session, error) {
	files, err := vfs.New(dataDir, []string{"hdfs://tpc=" + d.Dir})
	if err != nil {
		return nil, err
	}
	s := &Session{}
	if s.engine, err = engine.Open(ctx, engine.Config{DataDir: dataDir}); err != nil {
		return nil, err
	}
	if s.session, err = s.engine.NewSession(ctx, engine.SessionConfig{FS: files}); err != nil {
		return nil, errors.Join(err, s.engine.Close())
	}
	if _, err := s.Run(ctx, d.CreateTables("")); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Run runs a script and returns the rows that it prints.
func (s *Session) Run(ctx context.Context, script string) ([][]string, error) {
	var rows [][]string
	err := s.session.Run(ctx, engine.Script{Text: script}, engine.Sink{Row: func(cells []string) error {
		rows = append(rows, slices.Clone(cells))
		return nil
	}})
	return rows, err
}

// Close ends the session and its engine.
func (s *Session) Close() error { return errors.Join(s.session.Close(), s.engine.Close()) }
