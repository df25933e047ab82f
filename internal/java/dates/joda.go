package dates

import (
	"strings"
	"time"
)

// ParseJoda reads text as Joda-Time does, which Hive uses for timestamp.formats. Unlike Parse it takes
// the whole text or nothing and checks each field's range. Y is the year, and S a fraction of a second.
func (p *Pattern) ParseJoda(text string, zone *time.Location) (millis int64, ok bool) {
	f := newFields()
	for i := range p.parts {
		part := p.parts[i]
		if part.letter == 'Y' {
			part.letter = 'y'
		}
		field := fieldOfLetter[part.letter]
		switch abuts := i+1 < len(p.parts) && p.parts[i+1].letter != 0; part.letter {
		case 0:
			text, ok = cutFolded(text, part.text[:1])
		case 'S':
			f.value[field], text, ok = readFraction(text, part.count)
		case 'Z':
			f.value[field], text, ok = readAnyOffset(text)
		default:
			f.value[field], text, ok = p.readField(&f, &part, abuts, text)
		}
		if !ok {
			return 0, false
		}
		if part.letter != 0 {
			f.order[field] = i + 1
		}
	}
	return f.instant(zone), text == "" && f.inRange()
}

// readFraction reads up to so many decimals, as milliseconds.
func readFraction(text string, most int) (millis int, rest string, ok bool) {
	size := 0
	for weight := 100; size < min(most, len(text)) && text[size]-'0' <= 9; weight /= 10 {
		millis += weight * int(text[size]-'0')
		size++
	}
	return millis, text[size:], size > 0
}

func readAnyOffset(text string) (minutes int, rest string, ok bool) {
	if rest, ok = cutFolded(text, "Z"); ok || !strings.HasPrefix(text, "+") && !strings.HasPrefix(text, "-") {
		return 0, rest, ok
	}
	for _, shape := range []string{"hh:mm", "hhmm", "hh"} {
		if minutes, rest, ok = readOffset(text, shape); ok {
			break
		}
	}
	return minutes, rest, ok
}

func (f *fields) inRange() bool {
	v := &f.value
	within := func(field, least, most int) bool { return v[field] >= least && v[field] <= most }
	days := DaysOf(v[year], v[month]+1, 1) - DaysOf(v[year], v[month], 1)
	return within(month, 1, 12) && within(day, 1, int(days)) && within(hourOfDay, 0, 23) && within(hour, 0, 11) &&
		within(minute, 0, 59) && within(second, 0, 59)
}
