package avro

import (
	"errors"
	"fmt"
	"math"
)

// ErrDamaged marks a file that is cut short, corrupt or no Avro file at all.
var ErrDamaged = errors.New("not a valid Avro file")

func damaged(what string) error { return fmt.Errorf("%w: %s", ErrDamaged, what) }

var errEarlyEnd = damaged("a value runs past the end of its block")

// cursor reads the values of a block. It keeps the first error, and gives zeros from then on.
type cursor struct {
	data string // a string, so that values can be cut from it without copying
	at   int
	// budget counts down array items and skipped records, which may take no bytes at all.
	budget int
	err    error
}

func newCursor(data string) cursor { return cursor{data: data, budget: 16*len(data) + 1<<16} }

func (c *cursor) fail(err error) {
	if c.at = len(c.data); c.err == nil {
		c.err = err
	}
}

// spend reports whether decoding may go on.
func (c *cursor) spend() bool {
	if c.budget--; c.budget < 0 {
		c.fail(damaged("a block has more values than it can hold"))
	}
	return c.err == nil
}

func (c *cursor) long() int64 {
	var n uint64
	for at, shift := c.at, uint(0); at < len(c.data) && shift < 64; at, shift = at+1, shift+7 {
		b := c.data[at]
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			c.at = at + 1
			return int64(n>>1) ^ -int64(n&1)
		}
	}
	c.fail(errEarlyEnd)
	return 0
}

func (c *cursor) take(size int64) string {
	if uint64(size) > uint64(len(c.data)-c.at) {
		c.fail(errEarlyEnd)
		return ""
	}
	c.at += int(size)
	return c.data[c.at-int(size) : c.at]
}

func (c *cursor) bytes() string { return c.take(c.long()) }

func (c *cursor) littleEndian(size int64) (n uint64) {
	for i, b := range []byte(c.take(size)) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func (c *cursor) float() float64  { return float64(math.Float32frombits(uint32(c.littleEndian(4)))) }
func (c *cursor) double() float64 { return math.Float64frombits(c.littleEndian(8)) }

// index reads which of so many branches or symbols follows. It returns -1 after an error.
func (c *cursor) index(choices int) int {
	if c.at < len(c.data) {
		if b := c.data[c.at]; b&0x81 == 0 && int(b>>1) < choices {
			c.at++
			return int(b >> 1)
		}
	}
	if n := c.long(); c.err == nil && uint64(n) < uint64(choices) {
		return int(n)
	}
	c.fail(damaged("a union's branch or an enum's symbol does not exist"))
	return -1
}

// items calls read for each item of an array or map.
func (c *cursor) items(read func()) {
	for count := c.long(); count != 0; count = c.long() {
		if count < 0 {
			count = -count
			c.long() // their size in bytes
		}
		for ; count > 0 && c.spend(); count-- {
			read()
		}
	}
}

func (c *cursor) skip(s *schema, depth int) {
	if s.kind == unionKind && depth <= maxDepth {
		branch := c.index(len(s.parts))
		if branch < 0 {
			return
		}
		s = s.parts[branch]
	}
	switch s.kind {
	case nullKind:
	case booleanKind:
		c.take(1)
	case intKind, longKind, enumKind:
		c.long()
	case floatKind:
		c.take(4)
	case doubleKind:
		c.take(8)
	case bytesKind, stringKind:
		c.bytes()
	case fixedKind:
		c.take(int64(s.size))
	default:
		c.skipNested(s, depth+1)
	}
}

func (c *cursor) skipNested(s *schema, depth int) {
	switch {
	case depth > maxDepth || s.kind == unionKind:
		c.fail(damaged("a value is nested too deeply"))
	case !c.spend():
	case s.kind == recordKind:
		for _, f := range s.fields {
			c.skip(f.schema, depth)
		}
	default:
		c.items(func() {
			if s.kind == mapKind {
				c.bytes()
			}
			c.skip(s.parts[0], depth)
		})
	}
}
