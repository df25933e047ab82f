package keystore

// input reads big-endian data. After a failure it gives zeros.
type input struct {
	rest   []byte
	failed bool
	// handles are what a serialized stream can refer back to. Only classes are kept.
	handles []*class
	depth   int
}

func (in *input) take(size int) []byte {
	if in.failed = in.failed || size > len(in.rest); in.failed {
		return nil
	}
	taken := in.rest[:size]
	in.rest = in.rest[size:]
	return taken
}

func (in *input) number(size int) (n int) {
	for _, b := range in.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (in *input) text() string { return string(in.take(in.number(2))) }

// The tags of Java's serialization that keys use.
const (
	tagNull      = 0x70
	tagReference = 0x71
	tagClass     = 0x72
	tagObject    = 0x73
	tagString    = 0x74
	tagArray     = 0x75
	tagEnd       = 0x78
	tagEnum      = 0x7E

	firstHandle = 0x7E0000
	maxDepth    = 16
)

// class lists the fields of a class after those of its ancestors.
type class struct {
	name   string
	fields []string
}

// byteFields are an object's byte arrays, by the names of their fields.
type byteFields map[string][]byte

// item is whichever of the three a stream held, or nothing for what a key does not need.
type item struct {
	class  *class
	object byteFields
	bytes  []byte
}

// serialized reads a stream of one object, all of whose fields are byte arrays, strings or enums.
func (in *input) serialized() byteFields {
	in.take(4) // the magic number and the version
	in.handles = nil
	return in.item().object
}

func (in *input) item() (found item) {
	in.depth++
	defer func() { in.depth-- }()
	switch tag := in.number(1); {
	case in.depth > maxDepth:
		in.failed = true
	case tag == tagNull:
	case tag == tagReference:
		if i := in.number(4) - firstHandle; i >= 0 && i < len(in.handles) {
			found.class = in.handles[i]
		}
	case tag == tagString:
		in.text()
		in.handles = append(in.handles, nil)
	case tag == tagClass:
		found.class = in.class()
	case tag == tagObject || tag == tagArray || tag == tagEnum:
		return in.instance(tag)
	default:
		in.failed = true
	}
	return found
}

func (in *input) class() *class {
	c := &class{name: in.text()}
	in.take(9) // the version and flags
	in.handles = append(in.handles, c)
	var own []string
	for count := in.number(2); count > 0 && !in.failed; count-- {
		in.take(1) // the kind of field
		own = append(own, in.text())
		in.item() // its class's name
	}
	in.failed = in.number(1) != tagEnd || in.failed
	if parent := in.item().class; parent != nil {
		c.fields = append(c.fields, parent.fields...)
	}
	c.fields = append(c.fields, own...)
	return c
}

func (in *input) instance(tag int) (found item) {
	c := in.item().class
	in.handles = append(in.handles, nil)
	switch {
	case c == nil, tag == tagArray && c.name != "[B":
		in.failed = true
	case tag == tagArray:
		found.bytes = in.take(in.number(4))
	case tag == tagEnum:
		in.item()
	default:
		found.object = byteFields{}
		for _, name := range c.fields {
			found.object[name] = in.item().bytes
		}
	}
	return found
}
