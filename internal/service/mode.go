package service

import (
	"context"

	"flowd/internal/auth"
)

// SystemMode says whether Oozie's API takes changes. As in Oozie, a restart makes it normal again.
type SystemMode string

// NormalMode is the one mode that takes changes.
const NormalMode SystemMode = "NORMAL"

var systemModes = []SystemMode{NormalMode, "NOWEBSERVICE", "SAFEMODE"}

// SystemMode gives the mode.
func (s *Service) SystemMode(ctx context.Context) (SystemMode, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return "", err
	}
	if mode := s.mode.Load(); mode != nil {
		return *mode, nil
	}
	return NormalMode, nil
}

// SetSystemMode changes the mode.
func (s *Service) SetSystemMode(ctx context.Context, mode SystemMode) error {
	if err := s.permit(ctx, auth.Admin, "server.mode", string(mode)); err != nil {
		return err
	}
	if mode == "" {
		return invalidf("name a system mode: one of %v", systemModes)
	}
	if err := oneOf("system mode", mode, systemModes); err != nil {
		return err
	}
	s.mode.Store(&mode)
	return nil
}
