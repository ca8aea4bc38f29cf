package mysqlstore

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// singleDigits is how many significant digits the server shows of a FLOAT.
const singleDigits = 6

const zeroDate = "0000-00-00"

// column is a column as the server describes it.
type column struct {
	store.Column
	quoted string
	// dataType is the type's bare name, in lower case.
	dataType           string
	charset, collation string
	// length is the most characters or bytes that it holds, or 0.
	length    int64
	unsigned  bool
	nullable  bool
	invisible bool
	generated bool
	// counted is set for AUTO_INCREMENT, and stamped for ON UPDATE CURRENT_TIMESTAMP.
	counted, stamped bool
	// primary is set if it is part of the primary key, or of the unique key that stands in for one.
	primary bool
	// indexed is set if an index starts with it, or it is part of the primary key.
	indexed bool
	// defaultText is its default as the server describes it, and computedDefault MySQL's mark of an expression.
	defaultText     string
	computedDefault bool
	// opaque is set if a row cannot be found by the value that was read from it.
	opaque bool
	// unreadable is set if the account may only write it.
	unreadable bool
}

// columnFacts are what newColumn takes from information_schema.columns.
const columnFacts = `column_name, data_type, column_type, is_nullable, column_default IS NOT NULL, extra,
	COALESCE(numeric_scale, datetime_precision), character_maximum_length, character_set_name, collation_name, column_default, column_key,
	privileges`

var classes = map[valuetype.Class][]string{
	valuetype.TextClass:     {"char", "varchar", "tinytext", "text", "mediumtext", "longtext", "uuid", "inet4", "inet6"},
	valuetype.IntegerClass:  {"tinyint", "smallint", "mediumint", "int", "bigint", "bit", "year"},
	valuetype.DecimalClass:  {"decimal"},
	valuetype.FloatClass:    {"float", "double"},
	valuetype.DateClass:     {"date"},
	valuetype.TimeClass:     {"time"},
	valuetype.DateTimeClass: {"datetime"},
	valuetype.InstantClass:  {"timestamp"},
	valuetype.EnumClass:     {"enum"},
	valuetype.SetClass:      {"set"},
	valuetype.JSONClass:     {"json"},
	valuetype.BinaryClass:   {"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"},
}

var shapes = []string{
	"geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection", "geomcollection",
}

func classOf(dataType string) (class valuetype.Class, known bool) {
	for class, types := range classes {
		if slices.Contains(types, dataType) {
			return class, true
		}
	}
	if slices.Contains(shapes, dataType) {
		return valuetype.TextClass, false
	}
	return valuetype.BinaryClass, false
}

// newColumn takes the table's definition too, since MariaDB's JSON is text with a check.
func newColumn(facts []string, definition string) *column {
	fullType := facts[2]
	hasDefault := facts[4] == "1"
	extra := strings.ToUpper(facts[5])
	c := &column{
		quoted: quoteName(facts[0]), dataType: strings.ToLower(facts[1]), nullable: facts[3] == "YES",
		length: number(facts[7]), charset: facts[8], collation: facts[9], invisible: strings.Contains(extra, "INVISIBLE"),
	}
	class, known := classOf(c.dataType)
	// DEFAULT_GENERATED, with no space, only means that the default is an expression.
	c.generated = strings.Contains(extra, "VIRTUAL GENERATED") || strings.Contains(extra, "STORED GENERATED")
	c.Name = facts[0]
	c.Domain.Class = class
	c.Assigned = strings.Contains(extra, "AUTO_INCREMENT")
	c.ReadOnly, c.Required = c.generated || !known, !c.nullable && !hasDefault && !c.Assigned && !c.generated
	c.counted = c.Assigned
	c.defaultText = facts[10]
	c.computedDefault = strings.Contains(extra, "DEFAULT_GENERATED")
	c.stamped = strings.Contains(extra, "ON UPDATE")
	c.primary = facts[11] == "PRI"
	c.indexed = facts[11] != ""
	c.opaque = !known || c.dataType == "float"
	c.setRights(facts[12])

	switch class {
	case valuetype.IntegerClass:
		c.unsigned = c.dataType == "bit" || strings.Contains(fullType, "unsigned")
		if !c.Assigned && (strings.HasPrefix(fullType, "tinyint(1)") || fullType == "bit(1)") {
			c.Domain.Class = valuetype.BooleanClass
			c.TrueOrFalse = !c.nullable
		}
	case valuetype.FloatClass:
		if c.dataType == "float" {
			c.Domain.Scale = singleDigits
		}
	case valuetype.DecimalClass, valuetype.TimeClass, valuetype.DateTimeClass, valuetype.InstantClass:
		c.Domain.Scale = int(number(facts[6]))
	case valuetype.EnumClass, valuetype.SetClass:
		c.Domain.Choices = parseChoices(fullType)
	case valuetype.TextClass:
		if strings.Contains(definition, "CHECK (json_valid("+c.quoted+"))") {
			c.Domain.Class = valuetype.JSONClass
		}
	}
	c.NeverBlank = !c.nullable && !c.holdsEmpty()
	return c
}

func (c *column) isShape() bool { return slices.Contains(shapes, c.dataType) }

// shown returns the expression that reads the column from ref, which names it.
func (c *column) shown(ref string) string {
	switch {
	case c.dataType == "bit":
		return "CAST(" + ref + " AS UNSIGNED)"
	case c.isInstant():
		return asUTC(ref)
	case c.isShape():
		return "ST_AsText(" + ref + ")"
	}
	return ref
}

// spell turns what the server sent for a value other than NULL into the value of a row.
func (c *column) spell(stored string) string { return sheetcell.Shorten(c.Domain.Canonical(stored)) }

// holdsEmpty reports whether the column has a value that is spelled as empty text.
func (c *column) holdsEmpty() bool {
	switch c.Domain.Class {
	case valuetype.TextClass, valuetype.BinaryClass:
		return c.length > 0 && c.dataType != "enum"
	case valuetype.EnumClass:
		return slices.Contains(c.Domain.Choices, "")
	}
	return c.Domain.Class == valuetype.SetClass
}

// objection says why the value must not be sent, if the server would take it for something else.
func (c *column) objection(value string) string {
	switch {
	case value == "":
		if !c.nullable && !c.holdsEmpty() {
			return needsValue
		}
	case sheetcell.IsShortened(value):
		return merge.OnlyTheStart
	case !utf8.ValidString(value):
		return "is not valid text"
	case c.isNumeric() && !isNumeral(c.numeral(value)):
		return "is not a number"
	case c.isInstant() && !fitsTimestamp(value):
		return notHeld
	case c.Domain.Class == valuetype.BinaryClass && !isHex(value):
		return "must be bytes in the form 0x00ff"
	case c.hasHiddenChoices() && isNumeral(strings.TrimLeft(strings.TrimSpace(value), "+")):
		return notHeld
	case !c.offers(value):
		return "must be one of " + strings.Join(c.Domain.Choices, ", ")
	}
	return ""
}

// barsDate reports whether the application's SQL mode refuses the value for its zeros.
func (s *session) barsDate(c *column, value string) bool {
	if c.Domain.Class != valuetype.DateClass && c.Domain.Class != valuetype.DateTimeClass && !c.isInstant() || len(value) < len(zeroDate) {
		return false
	}
	if strings.HasPrefix(value, zeroDate) {
		return s.noZeroDate
	}
	return s.noZeroInDate && strings.Contains(value[:len(zeroDate)], "-00")
}

func (c *column) hasHiddenChoices() bool {
	return c.Domain.Class == valuetype.TextClass && (c.dataType == "enum" || c.dataType == "set")
}

// offers guards against the server, which reads a number that is no choice as a choice's position.
func (c *column) offers(value string) bool {
	switch c.Domain.Class {
	case valuetype.EnumClass:
		return slices.Contains(c.Domain.Choices, value)
	case valuetype.SetClass:
		for choice := range strings.SplitSeq(value, ",") {
			if !slices.Contains(c.Domain.Choices, choice) {
				return false
			}
		}
	}
	return true
}

func (c *column) isNumeric() bool {
	class := c.Domain.Class
	return class == valuetype.IntegerClass || class == valuetype.DecimalClass || class == valuetype.FloatClass ||
		class == valuetype.BooleanClass
}

// misreadsText reports whether a number in quotes means something else to the column than one without.
func (c *column) misreadsText() bool { return c.dataType == "bit" || c.dataType == "year" }

func (c *column) numeral(value string) string {
	switch {
	case c.Domain.Class == valuetype.BooleanClass && value == "true":
		return "1"
	case c.Domain.Class == valuetype.BooleanClass && value == "false":
		return "0"
	}
	return value
}

// isNumeral reports whether text is one number, and so is safe without quotes.
func isNumeral(text string) bool {
	rest, ok := cutDigits(strings.TrimPrefix(text, "-"))
	if ok && strings.HasPrefix(rest, ".") {
		rest, ok = cutDigits(rest[1:])
	}
	if ok && (strings.HasPrefix(rest, "e+") || strings.HasPrefix(rest, "e-")) {
		rest, ok = cutDigits(rest[2:])
	} else if ok && strings.HasPrefix(rest, "e") {
		rest, ok = cutDigits(rest[1:])
	}
	return ok && rest == ""
}

func cutDigits(text string) (rest string, found bool) {
	i := 0
	for i < len(text) && '0' <= text[i] && text[i] <= '9' {
		i++
	}
	return text[i:], i > 0
}

func isHex(value string) bool {
	digits, ok := strings.CutPrefix(value, "0x")
	return ok && len(digits)%2 == 0 && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}

// appendValue spells a value. Numbers go unquoted, as the server compares text
// with a number through a double. Whatever is not what it should be is quoted.
func (c *column) appendValue(sql []byte, value string) []byte {
	switch {
	case value == "" && (c.nullable || !c.holdsEmpty()):
		return append(sql, "NULL"...)
	case c.isNumeric() && isNumeral(c.numeral(value)):
		sql = append(sql, c.numeral(value)...)
		if c.Domain.Class == valuetype.FloatClass && !strings.Contains(value, "e") {
			sql = append(sql, "e0"...)
		}
		return sql
	case c.Domain.Class == valuetype.BinaryClass && isHex(value):
		return append(append(append(sql, "x'"...), value[2:]...), '\'')
	case c.isInstant():
		if moment, err := time.Parse(time.DateTime, value); err == nil {
			return appendMoment(sql, moment)
		}
	}
	return appendQuoted(sql, value)
}

// appendSought spells a value to compare with. Unless it is converted first,
// a character that the column cannot hold fails the whole comparison.
func (c *column) appendSought(sql []byte, value string) []byte {
	if c.Domain.Class != valuetype.TextClass || c.charset == "" || c.charset == "utf8mb4" {
		return c.appendValue(sql, value)
	}
	sql = c.appendValue(append(sql, "CONVERT("...), value)
	return append(sql, " USING "+c.charset+") COLLATE "+c.collation...)
}
