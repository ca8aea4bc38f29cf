package book

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// BatchUpdate is spreadsheets.batchUpdate.
func (tx *Tx) BatchUpdate(batch wire.BatchUpdateSpreadsheetRequest, fields wire.Mask) (wire.BatchUpdateSpreadsheetResponse, error) {
	out := wire.BatchUpdateSpreadsheetResponse{SpreadsheetID: tx.id, CommentUpdateState: "NO_UPDATES_REQUESTED"}
	if len(batch.Requests) == 0 {
		return out, wire.Invalid("Must specify at least one request.")
	}
	if len(batch.Requests) > maxRequests {
		return out, wire.Invalid("Cannot exceed %d requests in a single batch.", maxRequests)
	}
	out.Replies = make([]wire.Response, len(batch.Requests))
	for i := range batch.Requests {
		request := &batch.Requests[i]
		kind := request.Kind()
		if kind == "" {
			return out, wire.Invalid("Invalid requests[%d]: No request set.", i)
		}
		if !ignoresFormulas(request) {
			tx.updateReferences()
		}
		err := tx.apply(request, &out.Replies[i])
		if _, guarded := errors.AsType[guardError](err); guarded && tx.actor.Overlapping && tx.rules.Assume.GuardsMissOverlap {
			continue
		}
		if err != nil {
			return out, prefixed(err, "Invalid requests[%d].%s: ", i, kind)
		}
	}
	tx.updateReferences()
	if !batch.IncludeSpreadsheetInResponse {
		return out, nil
	}
	query := wire.GetSpreadsheetQuery{Ranges: batch.ResponseRanges, IncludeGridData: batch.ResponseIncludeGridData}
	if fields != nil {
		query.IncludeGridData = fields.Has("updatedSpreadsheet", "sheets", "data")
	}
	fields, _ = fields.At("updatedSpreadsheet")
	updated, err := tx.Get(query, fields)
	out.UpdatedSpreadsheet = &updated
	return out, err
}

//nolint:gocyclo // It has one plain case for each kind of request.
func (tx *Tx) apply(r *wire.Request, reply *wire.Response) (err error) {
	described := func(t *tab, err error) (*wire.OneSheet, error) {
		if err != nil {
			return nil, err
		}
		return &wire.OneSheet{Properties: tx.describe(t)}, nil
	}
	switch {
	case r.UpdateSpreadsheetProperties != nil:
		err = tx.updateSpreadsheetProperties(r.UpdateSpreadsheetProperties)
	case r.AddSheet != nil:
		reply.AddSheet, err = described(tx.addSheet(r.AddSheet.Properties))
	case r.DuplicateSheet != nil:
		reply.DuplicateSheet, err = described(tx.duplicateSheet(r.DuplicateSheet))
	case r.DeleteSheet != nil:
		err = tx.deleteSheet(r.DeleteSheet.SheetID)
	case r.UpdateSheetProperties != nil:
		err = tx.updateSheetProperties(r.UpdateSheetProperties)
	case r.UpdateCells != nil:
		err = tx.updateCells(r.UpdateCells)
	case r.RepeatCell != nil:
		err = tx.repeat(r.RepeatCell, true)
	case r.AppendCells != nil:
		err = tx.appendCells(r.AppendCells)
	case r.SetDataValidation != nil:
		err = tx.setDataValidation(r.SetDataValidation)
	case r.AppendDimension != nil:
		err = tx.appendDimension(r.AppendDimension)
	case r.InsertDimension != nil:
		err = tx.insertDimension(r.InsertDimension)
	case r.DeleteDimension != nil:
		err = tx.deleteDimension(r.DeleteDimension.Range)
	case r.MoveDimension != nil:
		err = tx.moveDimension(r.MoveDimension)
	case r.UpdateDimensionProperties != nil:
		err = tx.updateDimensionProperties(r.UpdateDimensionProperties)
	case r.InsertRange != nil:
		err = tx.insertRange(r.InsertRange)
	case r.DeleteRange != nil:
		err = tx.deleteRange(r.DeleteRange)
	case r.CopyPaste != nil:
		err = tx.copyPaste(r.CopyPaste)
	case r.CutPaste != nil:
		err = tx.cutPaste(r.CutPaste)
	case r.SortRange != nil:
		err = tx.sortRange(r.SortRange)
	case r.FindReplace != nil:
		reply.FindReplace, err = tx.findReplace(r.FindReplace)
	case r.MergeCells != nil:
		err = tx.mergeCells(r.MergeCells)
	case r.UnmergeCells != nil:
		err = tx.unmergeCells(r.UnmergeCells)
	case r.SetBasicFilter != nil:
		err = tx.setBasicFilter(r.SetBasicFilter.Filter)
	case r.ClearBasicFilter != nil:
		err = tx.clearBasicFilter(r.ClearBasicFilter.SheetID)
	case r.AddTable != nil:
		reply.AddTable, err = tx.addTable(r.AddTable.Table)
	case r.UpdateTable != nil:
		err = tx.updateTable(r.UpdateTable)
	case r.AddNamedRange != nil:
		reply.AddNamedRange, err = tx.addNamedRange(r.AddNamedRange.NamedRange)
	case r.UpdateNamedRange != nil:
		err = tx.updateNamedRange(r.UpdateNamedRange)
	case r.DeleteNamedRange != nil:
		err = tx.deleteNamedRange(r.DeleteNamedRange.NamedRangeID)
	case r.AddProtectedRange != nil:
		reply.AddProtectedRange, err = tx.addProtectedRange(r.AddProtectedRange.ProtectedRange)
	case r.UpdateProtectedRange != nil:
		err = tx.updateProtectedRange(r.UpdateProtectedRange)
	case r.DeleteProtectedRange != nil:
		_, err = tx.takeProtectedRange(r.DeleteProtectedRange.ProtectedRangeID)
	case r.AddConditionalFormatRule != nil:
		err = tx.addConditionalFormat(r.AddConditionalFormatRule)
	case r.DeleteConditionalFormatRule != nil:
		reply.DeleteConditionalFormatRule, err = tx.deleteConditionalFormat(r.DeleteConditionalFormatRule)
	case r.CreateDeveloperMetadata != nil:
		reply.CreateDeveloperMetadata, err = tx.createMetadata(r.CreateDeveloperMetadata.DeveloperMetadata)
	case r.UpdateDeveloperMetadata != nil:
		reply.UpdateDeveloperMetadata, err = tx.updateMetadata(r.UpdateDeveloperMetadata)
	case r.DeleteDeveloperMetadata != nil:
		reply.DeleteDeveloperMetadata, err = tx.deleteMetadata(r.DeleteDeveloperMetadata.DataFilter)
	default:
		err = wire.NotImplemented("Request." + r.Kind())
	}
	return err
}

// guardError marks the refusals that clients rely on to make a batch happen at most once.
type guardError struct{ error }

func (g guardError) Unwrap() error { return g.error }

func guard(err error) error { return guardError{err} }

// prefixed says in a 400 which part of a batch caused it.
func prefixed(err error, format string, args ...any) error {
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok || refusal.Code != http.StatusBadRequest {
		return err
	}
	return wire.Invalid("%s%s", fmt.Sprintf(format, args...), refusal.Message)
}

// updateMask reads the list of fields that a request changes.
func updateMask[T any](fields string) (wire.Mask, error) {
	if fields == "" {
		return nil, wire.Invalid("At least one field must be listed in 'fields'. (Use '*' to indicate all fields.)")
	}
	mask, err := wire.ParseMask[T](fields)
	if bad, ok := errors.AsType[*wire.MaskError](err); ok {
		return nil, wire.Invalid("Invalid field: %s", bad.Path)
	}
	return mask, err
}
