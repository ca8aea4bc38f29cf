package sheetcell

import (
	"encoding/binary"
	"math"
	"slices"
)

// Packed is a row in one piece of memory, a third of the size of a Row, which the garbage collector need not look into.
// The texts of its cells share that memory. The zero value has no cells.
type Packed struct {
	// data has the number of cells, a slot for each, and then their values.
	data string
}

// A slot is a cell's kind and marks in one byte, and then the offset at which its value ends.
const (
	offsetBytes = 4
	slotBytes   = 1 + offsetBytes

	formulaBit = 1 << 6
	spilledBit = 1 << 7
)

// Pack returns a copy of a row.
func Pack(row Row) Packed {
	if len(row) == 0 {
		return Packed{}
	}
	data := binary.LittleEndian.AppendUint32(make([]byte, 0, 512), uint32(len(row)))
	data = append(data, make([]byte, slotBytes*len(row))...)
	for column, cell := range row {
		if cell.Kind == Number {
			data = appendShortDouble(data, cell.Number)
		} else {
			data = append(data, cell.Text...)
		}
		slot := data[slotAt(column):]
		slot[0] = byte(cell.Kind)
		if cell.Formula {
			slot[0] |= formulaBit
		}
		if cell.Spilled {
			slot[0] |= spilledBit
		}
		binary.LittleEndian.PutUint32(slot[1:], uint32(len(data)))
	}
	return Packed{string(data)}
}

// appendShortDouble leaves off the last bytes while they are zero, as half of them are in most whole numbers.
func appendShortDouble(data []byte, number float64) []byte {
	for bits := math.Float64bits(number); bits != 0; bits <<= 8 {
		data = append(data, byte(bits>>56))
	}
	return data
}

func shortDouble(data string) float64 {
	var whole [8]byte
	copy(whole[:], data)
	return math.Float64frombits(binary.BigEndian.Uint64(whole[:]))
}

func slotAt(column int) int { return offsetBytes + slotBytes*column }

func (p Packed) integerAt(at int) int {
	return int(binary.LittleEndian.Uint32([]byte(p.data[at : at+offsetBytes])))
}

// Len returns the number of cells.
func (p Packed) Len() int {
	if p.data == "" {
		return 0
	}
	return p.integerAt(0)
}

// At returns the cell in a column, which is empty beyond the row's end.
func (p Packed) At(column int) Cell {
	cells := p.Len()
	if column < 0 || column >= cells {
		return Cell{}
	}
	slot := slotAt(column)
	if p.data[slot] == byte(Empty) {
		return Cell{}
	}
	start := slotAt(cells)
	if column > 0 {
		start = p.integerAt(slot - offsetBytes)
	}
	marks := p.data[slot]
	cell := Cell{Kind: CellKind(marks &^ (formulaBit | spilledBit)), Formula: marks&formulaBit != 0, Spilled: marks&spilledBit != 0}
	value := p.data[start:p.integerAt(slot+1)]
	if cell.Kind == Number {
		cell.Number = shortDouble(value)
	} else if value != "" {
		cell.Text = value
	}
	return cell
}

// Unpack returns the cells, in the memory of a buffer if that has room. It may be nil.
func (p Packed) Unpack(buffer Row) Row {
	cells := p.Len()
	row := slices.Grow(buffer[:0], cells)[:cells]
	clear(row)
	for column := range row {
		if p.data[slotAt(column)] != byte(Empty) {
			row[column] = p.At(column)
		}
	}
	return row
}
