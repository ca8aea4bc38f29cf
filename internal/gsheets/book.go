package gsheets

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/api/sheets/v4"
)

// Book is the structure of a spreadsheet at one moment.
type Book struct {
	Title string
	Tabs  []*Tab
	// TimeZone is the name of the one under File > Settings.
	TimeZone string
	// MetadataIDs are the ids of the developer metadata on tabs and on the spreadsheet.
	MetadataIDs map[int64]bool
	// NamedRanges are found by their names in lower case, since Google ignores case.
	NamedRanges map[string]Range
	// Metadata has the values of the spreadsheet's own developer metadata, by key.
	Metadata map[string]string
	// Received is when the reply came, by this machine's clock. Date is that moment by Google's, to the second.
	Received, Date time.Time

	byID     map[int64]*Tab
	byStream map[string][]*Tab
}

// Tab is one tab, without its cells.
type Tab struct {
	ID            int64
	Title         string
	Grid, Hidden  bool
	Rows, Columns int
	FrozenRows    int
	Filter        *sheets.BasicFilter
	Merges        []Range
	Locks         []Lock
	Tables        []NativeTable
	// ColumnTypes has the type of each column that has one in such a table, which then refuses other number formats.
	ColumnTypes map[int]string
	// Marker is the zero value unless the product marked the tab.
	Marker Marker
	// Serials has the number that each two-way sync has left on it.
	Serials map[string]int64
	// Homes says where each of those keeps its records. That is empty for the store's own place.
	Homes map[string]string
}

// Cells returns how many cells the tab counts for, empty ones included.
func (t *Tab) Cells() int { return t.Rows * t.Columns }

// Tab returns the tab with an id, or nil.
func (b *Book) Tab(id int64) *Tab { return b.byID[id] }

// OfStream returns the tabs that are marked for the stream with this hash.
func (b *Book) OfStream(stream string) []*Tab { return b.byStream[stream] }

// Forget drops a tab that was deleted since the book was read.
func (b *Book) Forget(id int64) {
	if tab := b.byID[id]; tab != nil {
		delete(b.byID, id)
		b.Tabs = without(b.Tabs, tab)
		b.byStream[tab.Marker.Stream] = without(b.byStream[tab.Marker.Stream], tab)
	}
}

// without leaves the list as it is, since a caller may be going through it.
func without(tabs []*Tab, tab *Tab) []*Tab {
	return slices.DeleteFunc(slices.Clone(tabs), func(other *Tab) bool { return other == tab })
}

// Replace puts a newer reading of one of its tabs in the place of the old.
func (b *Book) Replace(tab *Tab) {
	old := b.byID[tab.ID]
	b.Tabs = slices.Clone(b.Tabs)
	b.Tabs[slices.Index(b.Tabs, old)] = tab
	b.byID[tab.ID] = tab
	b.byStream[old.Marker.Stream] = without(b.byStream[old.Marker.Stream], old)
	b.byStream[tab.Marker.Stream] = append(b.byStream[tab.Marker.Stream], tab)
}

// Cells returns how many cells count towards the spreadsheet's limit.
func (b *Book) Cells() (total int) {
	for _, tab := range b.Tabs {
		total += tab.Cells()
	}
	return total
}

// NoTab is an id that no tab can have. Zero is usually the first tab's.
const NoTab = -1

// NewID picks an id for a tab or for metadata. Ids count up from a random start,
// since 100,000 random ones would clash. A clash only gets the batch rejected.
func NewID() int64 { return 1 + (firstID+usedIDs.Add(1))%math.MaxInt32 }

var (
	firstID = rand.Int64N(math.MaxInt32)
	usedIDs atomic.Int64
)

const (
	lockFields    = "range,unprotectedRanges,requestingUserCanEdit,warningOnly"
	tabFields     = "protectedRanges(" + lockFields + ")," + outlineFields
	outlineFields = "basicFilter,merges,developerMetadata(metadataId,metadataKey,metadataValue)," + tableFields + "," +
		"properties(sheetId,title,hidden,sheetType,gridProperties(rowCount,columnCount,frozenRowCount))"
	bookFields = "properties(title,timeZone),developerMetadata(metadataId,metadataKey,metadataValue),namedRanges(name,range)," +
		"sheets(" + tabFields + ")"
)

// Book reads the structure of the spreadsheet.
func (c *Client) Book(ctx context.Context) (*Book, error) {
	shared := sharedCall[struct{}, *sheets.Spreadsheet]{
		kind:   "book",
		weight: func(struct{}) float64 { return 0 },
		send:   func(ctx context.Context, _ []struct{}) (*sheets.Spreadsheet, error) { return c.getStructure(ctx) },
	}
	reply, err := shared.make(ctx, c, struct{}{})
	if err != nil {
		return nil, err
	}
	return bookOf(reply)
}

func (c *Client) getStructure(ctx context.Context) (reply *sheets.Spreadsheet, err error) {
	err = c.do(ctx, call{}, func(ctx context.Context) (err error) {
		reply, err = c.service.Get(c.settings.Spreadsheet).Fields(bookFields).Context(ctx).Do()
		if err == nil && len(reply.Sheets) == 0 {
			return errors.New("the reply lists no tab")
		}
		return err
	})
	return reply, err
}

func bookOf(reply *sheets.Spreadsheet) (_ *Book, err error) {
	book := &Book{NamedRanges: map[string]Range{}, MetadataIDs: map[int64]bool{}, byID: map[int64]*Tab{}, byStream: map[string][]*Tab{}}
	book.Received = time.Now()
	if book.Date, err = http.ParseTime(reply.Header.Get("Date")); err != nil {
		book.Date = book.Received
	}
	if reply.Properties != nil {
		book.Title = reply.Properties.Title
		book.TimeZone = reply.Properties.TimeZone
	}
	book.Metadata = map[string]string{}
	for _, entry := range reply.DeveloperMetadata {
		book.MetadataIDs[entry.MetadataId] = true
		book.Metadata[entry.MetadataKey] = entry.MetadataValue
	}
	for _, named := range reply.NamedRanges {
		if r := named.Range; r != nil {
			book.NamedRanges[strings.ToLower(named.Name)] = rangeOf(r)
		}
	}
	for _, sheet := range reply.Sheets {
		tab, err := tabOf(sheet)
		if err != nil {
			return nil, err
		}
		for _, entry := range sheet.DeveloperMetadata {
			book.MetadataIDs[entry.MetadataId] = true
		}
		book.Tabs = append(book.Tabs, tab)
		book.byID[tab.ID] = tab
		book.byStream[tab.Marker.Stream] = append(book.byStream[tab.Marker.Stream], tab)
	}
	return book, nil
}

func tabOf(sheet *sheets.Sheet) (*Tab, error) {
	tab := &Tab{ID: sheet.Properties.SheetId, Title: sheet.Properties.Title, Hidden: sheet.Properties.Hidden, Filter: sheet.BasicFilter}
	if grid := sheet.Properties.GridProperties; grid != nil {
		tab.Grid = sheet.Properties.SheetType == "GRID"
		tab.Rows = int(grid.RowCount)
		tab.Columns = int(grid.ColumnCount)
		tab.FrozenRows = int(grid.FrozenRowCount)
	}
	tab.readTables(sheet.Tables)
	tab.readLocks(sheet.ProtectedRanges)
	for _, merge := range sheet.Merges {
		tab.Merges = append(tab.Merges, rangeOf(merge))
	}
	for _, entry := range sheet.DeveloperMetadata {
		tab.readSerial(entry)
		if err := tab.readMarker(entry); err != nil {
			return nil, err
		}
	}
	return tab, nil
}
