package gsheets

import (
	"context"
	"net/http"
	"net/url"
	"slices"
)

// Render is a way to show cells as values. Package normalize describes each.
type Render string

// The renders, as query parameters.
const (
	Plain  Render = "valueRenderOption=UNFORMATTED_VALUE&dateTimeRenderOption=FORMATTED_STRING"
	Serial Render = "valueRenderOption=UNFORMATTED_VALUE&dateTimeRenderOption=SERIAL_NUMBER"
	Shown  Render = "valueRenderOption=FORMATTED_VALUE"
	// Entered is Serial with each formula in place of its result.
	Entered Render = "valueRenderOption=FORMULA&dateTimeRenderOption=SERIAL_NUMBER"
)

// MaxQueryBytes bounds the areas of one call. A URL of 20,000 characters has been reported to fail.
const MaxQueryBytes = 15_000

func (a Area) query() string { return "&ranges=" + url.QueryEscape(a.String()) }

// QueryBytes is what the area counts towards MaxQueryBytes.
func (a Area) QueryBytes() int { return len(a.query()) }

// View reads areas in one call, which the scope to view allows. Each must start inside its grid.
func (c *Client) View(ctx context.Context, render Render, areas []Area, load Load) (grids []Grid, err error) {
	if len(areas) == 0 {
		return nil, nil
	}
	// An area without values would otherwise leave no trace in the reply.
	address := []byte(c.address("/values:batchGet", "valueRanges(range,values)") + "&" + string(render))
	for _, area := range areas {
		address = append(address, area.query()...)
	}
	limit := largestReply
	if load.Divisible {
		limit = maxPageBytes
	}
	err = c.do(ctx, call{cells: load.Cells, divisible: load.Divisible}, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, string(address), nil)
		if err != nil {
			return err
		}
		text, err := c.exchange(request, load.ReplyBytes, limit)
		if err != nil {
			return err
		}
		if grids, err = parseGrids(text); err != nil || len(grids) != len(areas) {
			return errNotGoogle
		}
		return nil
	})
	return grids, err
}

// ViewAll reads any number of small areas, in as few calls as their URLs allow.
func (c *Client) ViewAll(ctx context.Context, render Render, areas []Area) ([]Grid, error) {
	return c.ViewInCalls(ctx, render, areas, Load{})
}

// ViewShared is ViewAll in a call that other clients of the spreadsheet may share.
func (c *Client) ViewShared(ctx context.Context, render Render, areas []Area) (map[Area]Grid, error) {
	if len(areas) == 0 {
		return nil, nil
	}
	shared := sharedCall[[]Area, map[Area]Grid]{
		kind:   "view " + string(render),
		weight: func(areas []Area) float64 { return shareOf(areas, mostSharedCells) },
		send: func(ctx context.Context, parts [][]Area) (map[Area]Grid, error) {
			all := slices.Concat(parts...)
			grids, err := c.ViewAll(ctx, render, all)
			byArea := make(map[Area]Grid, len(grids))
			for i, grid := range grids {
				byArea[all[i]] = grid
			}
			return byArea, err
		},
	}
	return shared.make(ctx, c, areas)
}

// ViewInCalls is ViewAll with the load of each call.
func (c *Client) ViewInCalls(ctx context.Context, render Render, areas []Area, load Load) (grids []Grid, err error) {
	for len(areas) > 0 {
		n, query := 1, areas[0].QueryBytes()
		for ; n < len(areas) && query+areas[n].QueryBytes() <= MaxQueryBytes; n++ {
			query += areas[n].QueryBytes()
		}
		some, err := c.View(ctx, render, areas[:n], load)
		if err != nil {
			return nil, err
		}
		grids = append(grids, some...)
		areas = areas[n:]
	}
	return grids, nil
}
