package mysqlstore

import (
	"database/sql/driver"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// metadata is what the server says of a result's columns.
type metadata struct{ rows driver.Rows }

// columns returns those of a query, each as a table's column of that type would be.
func (m metadata) columns(query store.Setting) (columns []*column, err error) {
	for i, name := range m.rows.Columns() {
		if slices.ContainsFunc(columns, func(c *column) bool { return strings.EqualFold(c.Name, name) }) {
			return nil, query.Refusef("has two columns named %q; give one of them another name with AS", name)
		}
		c := m.column(i)
		c.Name = name
		if c.isShape() {
			return nil, query.Refusef("has a shape in its column %q; put that in ST_AsText()", name)
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func (m metadata) column(i int) *column {
	typeName := m.rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
	c := &column{dataType: strings.TrimPrefix(strings.ToLower(typeName), "unsigned ")}
	c.Domain.Class, _ = classOf(c.dataType)
	c.Domain = asText(c.Domain)
	switch c.dataType {
	case "null":
		c.Domain.Class = valuetype.TextClass
	case "tinyint", "bit":
		if m.width(i) == 1 {
			c.Domain.Class = valuetype.BooleanClass
		}
	case "float":
		c.Domain.Scale = singleDigits
	case "decimal", "time", "datetime", "timestamp":
		_, scale, _ := m.rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		c.Domain.Scale = int(scale)
	}
	return c
}

// width returns the 1 of TINYINT(1) or BIT(1), which alone marks a boolean. The driver has it, but no method for it.
// The test of a query's types fails if another version of the driver keeps it elsewhere.
func (m metadata) width(i int) uint64 {
	return reflect.ValueOf(m.rows).Elem().FieldByName("rs").FieldByName("columns").Index(i).FieldByName("length").Uint()
}

// asText returns the domain of text for an ENUM or a SET, whose cells are the same, and any other as it is.
func asText(domain valuetype.Domain) valuetype.Domain {
	if domain.Class == valuetype.EnumClass || domain.Class == valuetype.SetClass {
		return valuetype.Domain{Class: valuetype.TextClass}
	}
	return domain
}

// withBitsAsNumbers spells each BIT in digits, where the server has sent its bytes.
func withBitsAsNumbers(columns []*column, fields [][]byte) [][]byte {
	for i, c := range columns {
		if c.dataType == "bit" && fields[i] != nil {
			fields[i] = new(big.Int).SetBytes(fields[i]).Append(nil, 10)
		}
	}
	return fields
}
