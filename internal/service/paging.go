package service

import (
	"cmp"
	"encoding/base64"
	"strconv"
)

// The number of entries on a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
)

// Paging asks for one page of a list.
type Paging struct {
	// Cursor is the Next of the page before.
	Cursor string
	// Limit is the size of the page; zero means DefaultPageSize.
	Limit int
}

func (p Paging) size() (int, error) {
	size := cmp.Or(p.Limit, DefaultPageSize)
	if size < 1 || size > MaxPageSize {
		return 0, invalidf("the limit must be between 1 and %d", MaxPageSize)
	}
	return size, nil
}

// newestFirst reads a page of a list whose entries are numbered. Its cursor is the last number on the page.
func newestFirst[T any](p Paging, read func(before int64, limit int) ([]T, error), number func(T) int64) (page []T, next string, err error) {
	size, err := p.size()
	if err != nil {
		return nil, "", err
	}
	var before int64
	if p.Cursor != "" {
		if before, err = strconv.ParseInt(p.Cursor, 10, 64); err != nil || before < 1 {
			return nil, "", p.foreignCursor()
		}
	}
	// The one more tells whether a page follows.
	if page, err = read(before, size+1); err != nil || len(page) <= size {
		return page, "", err
	}
	return page[:size], strconv.FormatInt(number(page[size-1]), 10), nil
}

// inNameOrder reads a page of a list that is sorted by name. Its cursor is the last name on the page.
func inNameOrder[T any](p Paging, read func(after string, limit int) ([]T, error), name func(T) string) (page []T, next string, err error) {
	size, err := p.size()
	if err != nil {
		return nil, "", err
	}
	after, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil {
		return nil, "", p.foreignCursor()
	}
	if page, err = read(string(after), size+1); err != nil || len(page) <= size {
		return page, "", err
	}
	return page[:size], base64.RawURLEncoding.EncodeToString([]byte(name(page[size-1]))), nil
}

func (p Paging) foreignCursor() error {
	return invalidf("the cursor %q did not come from a page of this list", p.Cursor)
}
