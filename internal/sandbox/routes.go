package sandbox

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"sync"

	"github.com/sheetsync/sheetsync/internal/sandbox/book"
	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

type method struct {
	name   string
	verb   string
	path   func() *regexp.Regexp
	write  bool
	handle func(*request) ([]byte, error)
}

const (
	reading = false
	writing = true
)

// define takes the path below /v4/spreadsheets, whose groups are the spreadsheet's id and one more argument.
func define(name, verb, path string, write bool, handle func(*request) ([]byte, error)) *method {
	pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^/v4/spreadsheets" + path + "/?$") })
	return &method{"spreadsheets." + name, verb, pattern, write, handle}
}

const (
	idPath     = `/([^/:]+)`
	valuesPath = idPath + `/values/([^/]+)`
)

var methods = []*method{
	define("create", http.MethodPost, "", writing, handler("spreadsheet", create)),

	define("get", http.MethodGet, idPath, reading, onBook("",
		func(tx *book.Tx, in input[wire.GetSpreadsheetQuery, wire.Empty]) (wire.Spreadsheet, error) {
			return tx.Get(in.query, in.fields)
		})),
	define("getByDataFilter", http.MethodPost, idPath+"/?:getByDataFilter", reading, onBook("",
		func(tx *book.Tx, in input[wire.Empty, wire.GetSpreadsheetByDataFilterRequest]) (wire.Spreadsheet, error) {
			return tx.GetByDataFilter(in.body, in.fields)
		})),
	define("batchUpdate", http.MethodPost, idPath+"/?:batchUpdate", writing, onBook("",
		func(tx *book.Tx, in input[wire.Empty, wire.BatchUpdateSpreadsheetRequest]) (wire.BatchUpdateSpreadsheetResponse, error) {
			return tx.BatchUpdate(in.body, in.fields)
		})),
	define("sheets.copyTo", http.MethodPost, idPath+`/sheets/(\d+):copyTo`, writing,
		func(*request) ([]byte, error) { return nil, wire.NotImplemented("sheets.copyTo") }),

	define("developerMetadata.get", http.MethodGet, idPath+`/developerMetadata/(\d{1,10})`, reading, onBook("",
		func(tx *book.Tx, in input[wire.Empty, wire.Empty]) (wire.DeveloperMetadata, error) {
			id, _ := strconv.Atoi(in.argument) // The path admits only digits.
			return tx.GetMetadata(id)
		})),
	define("developerMetadata.search", http.MethodPost, idPath+"/developerMetadata:search", reading, onBody(
		func(tx *book.Tx, body wire.DataFilters) (wire.SearchDeveloperMetadataResponse, error) {
			return tx.SearchMetadata(body.DataFilters)
		})),

	define("values.get", http.MethodGet, valuesPath, reading, onBook("",
		func(tx *book.Tx, in input[wire.GetValuesQuery, wire.Empty]) (wire.ValueRange, error) {
			return tx.GetValues(in.argument, in.query)
		})),
	define("values.update", http.MethodPut, valuesPath, writing, onBook("data",
		func(tx *book.Tx, in input[wire.UpdateValuesQuery, wire.ValueRange]) (wire.UpdateValuesResponse, error) {
			return tx.UpdateValues(in.argument, in.query, in.body)
		})),
	define("values.append", http.MethodPost, valuesPath+":append", writing, onBook("data",
		func(tx *book.Tx, in input[wire.AppendValuesQuery, wire.ValueRange]) (wire.AppendValuesResponse, error) {
			return tx.AppendValues(in.argument, in.query, in.body)
		})),
	define("values.clear", http.MethodPost, valuesPath+":clear", writing, onBook("",
		func(tx *book.Tx, in input[wire.Empty, wire.Empty]) (wire.ClearValuesResponse, error) {
			out, err := tx.ClearValues([]string{in.argument})
			if err != nil {
				return wire.ClearValuesResponse{}, err
			}
			return wire.ClearValuesResponse{SpreadsheetID: out.SpreadsheetID, ClearedRange: out.ClearedRanges[0]}, nil
		})),
	define("values.batchGet", http.MethodGet, idPath+"/values:batchGet", reading, onBook("",
		func(tx *book.Tx, in input[wire.BatchGetValuesQuery, wire.Empty]) (wire.BatchGetValuesResponse, error) {
			return tx.BatchGetValues(in.query)
		})),
	define("values.batchGetByDataFilter", http.MethodPost, idPath+"/values:batchGetByDataFilter", reading,
		onBody((*book.Tx).BatchGetValuesByDataFilter)),
	define("values.batchUpdate", http.MethodPost, idPath+"/values:batchUpdate", writing,
		onBody((*book.Tx).BatchUpdateValues)),
	define("values.batchUpdateByDataFilter", http.MethodPost, idPath+"/values:batchUpdateByDataFilter", writing,
		onBody((*book.Tx).BatchUpdateValuesByDataFilter)),
	define("values.batchClear", http.MethodPost, idPath+"/values:batchClear", writing, onBody(
		func(tx *book.Tx, body wire.BatchClearValuesRequest) (wire.BatchClearValuesResponse, error) {
			return tx.ClearValues(body.Ranges)
		})),
	define("values.batchClearByDataFilter", http.MethodPost, idPath+"/values:batchClearByDataFilter", writing, onBody(
		func(tx *book.Tx, body wire.DataFilters) (wire.BatchClearValuesResponse, error) {
			return tx.ClearValuesByDataFilter(body.DataFilters)
		})),
}

// route returns nil for a request that is not part of the API.
func route(verb, escapedPath string) (m *method, spreadsheet, argument string) {
	for _, m := range methods {
		if m.verb != verb {
			continue
		}
		if groups := m.path().FindStringSubmatch(escapedPath); groups != nil {
			groups = append(groups, "", "")
			argument, _ = url.PathUnescape(groups[2]) // net/url has escaped it, so it unescapes.
			return m, groups[1], argument
		}
	}
	return nil, "", ""
}

func parseQuery(raw string) (url.Values, error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return query, wire.Invalid("Invalid query string: %v", err)
	}
	if alt := query.Get("alt"); alt != "" && alt != "json" || query.Has("callback") {
		return query, wire.NotImplemented("replies other than JSON")
	}
	return query, nil
}

// commonParameters are those that every Google API takes.
var commonParameters = []string{
	"$.xgafv", "access_token", "alt", "fields", "key", "oauth_token", "prettyPrint", "quotaUser", "uploadType", "upload_protocol",
}

// input is a call, decoded.
type input[Query, Body any] struct {
	query    Query
	body     Body
	argument string
	fields   wire.Mask
}

// handler decodes a call before it runs, and encodes the masked reply after. Root names the body in errors.
func handler[Query, Body, Reply any](root string, run func(*request, input[Query, Body]) (Reply, error)) func(*request) ([]byte, error) {
	return func(q *request) ([]byte, error) {
		in := input[Query, Body]{argument: q.argument}
		own := maps.Clone(q.query)
		for _, name := range commonParameters {
			delete(own, name)
		}
		err := wire.DecodeQuery(own, &in.query)
		if err == nil {
			err = wire.Decode(q.Body, root, &in.body)
		}
		if fields := q.query.Get("fields"); err == nil && fields != "" {
			in.fields, err = wire.ParseMask[Reply](fields)
		}
		if bad, ok := errors.AsType[*wire.MaskError](err); ok {
			err = wire.Violation("Request contains an invalid argument.", bad.Path, "Error expanding 'fields' parameter. "+bad.Error())
		}
		if err != nil {
			return nil, err
		}
		out, err := run(q, in)
		if err != nil {
			return nil, err
		}
		return wire.Encode(&out, in.fields), nil
	}
}

// onBook is handler for a method that runs as one transaction on the spreadsheet in its path.
func onBook[Query, Body, Reply any](root string, run func(*book.Tx, input[Query, Body]) (Reply, error)) func(*request) ([]byte, error) {
	return handler(root, func(q *request, in input[Query, Body]) (out Reply, err error) {
		spreadsheet := q.server.Open(q.Spreadsheet)
		if spreadsheet == nil {
			return out, wire.NotFound()
		}
		if err := spreadsheet.allow(q.Write); err != nil {
			return out, err
		}
		transact := spreadsheet.book.Read
		if q.Write {
			transact = spreadsheet.book.Write
		}
		q.work, err = transact(q.actor, func(tx *book.Tx) (err error) {
			out, err = run(tx, in)
			return err
		})
		return out, err
	})
}

// onBody is onBook for a method that takes only a body.
func onBody[Body, Reply any](run func(*book.Tx, Body) (Reply, error)) func(*request) ([]byte, error) {
	return onBook("", func(tx *book.Tx, in input[wire.Empty, Body]) (Reply, error) { return run(tx, in.body) })
}

func create(q *request, in input[wire.Empty, wire.Spreadsheet]) (out wire.Spreadsheet, err error) {
	spreadsheet, err := q.server.create(in.body)
	if err != nil {
		return out, err
	}
	_, err = spreadsheet.book.Read(q.actor, func(tx *book.Tx) (err error) {
		out, err = tx.Get(wire.GetSpreadsheetQuery{}, in.fields)
		return err
	})
	return out, err
}
