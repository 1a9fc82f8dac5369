package physical

import (
	"slices"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/operators/join"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// What it costs to carry a column, or to fetch it later, in nanoseconds for each row.
const (
	gatherCost      = 0.4
	storeCost       = 1.0  // into pages and out again
	storeByteCost   = 0.25 // and for each byte
	spillByteCost   = 0.8
	spillTextCost   = 2.0 // more for each byte that a codec will work on
	fetchNearCost   = 2.0
	fetchCost       = 20.0 // mostly a miss in the TLB
	fetchTextCost   = 55.0
	minLateGain     = 200_000
	rowNumberLength = 4
)

// lateColumn is a column of a scan that nothing has read so far on the way up.
type lateColumn struct {
	// names[h] is the column that holds it above the hth node of the way.
	names []*expr.Column
	width
	carrying float64 // what it has cost up to here
}

// width is the bytes that a column's value takes.
type width struct {
	bytes  float64
	isText bool
}

// fetchLate has the scans of a plan pass on row numbers instead of the columns that
// joins and sorts would only carry, where fetching those afterwards costs less.
func (p *planner) fetchLate(root *Node) {
	parents := map[*Node]*Node{}
	var scans []*Node
	root.Walk(func(n *Node) {
		for _, input := range n.Inputs {
			parents[input] = n
		}
		if op, ok := n.Op.(*Scan); ok && p.estimates.Rows(op.Scan) >= minSpreadRows {
			scans = append(scans, n)
		}
	})
	for _, scan := range scans {
		op := scan.Op.(*Scan)
		table, ok := op.Table.(source.Resident)
		if !ok {
			continue
		}
		var way []*Node
		for n := scan; n != nil; n = parents[n] {
			way = append(way, n)
		}
		if height, late := p.bestFetch(op, way); len(late) > 0 {
			top := way[height]
			insertFetch(way[:height+1], late, &Fetch{Scan: op, Table: table})
			moved := top.Inputs[0]
			parents[moved] = top
			for _, input := range moved.Inputs {
				parents[input] = moved
			}
		}
	}
}

// bestFetch returns the columns to fetch, and above which node of the way.
func (p *planner) bestFetch(scan *Scan, way []*Node) (height int, late []lateColumn) {
	var unread []lateColumn
	for _, c := range way[0].Columns {
		if !scan.Decode || !c.Type().IsString() { // a fetch would bring the codes back
			unread = append(unread, lateColumn{names: []*expr.Column{c}, width: scan.widthOf(c)})
		}
	}
	numbering, best := way[0].Rows*gatherCost, float64(minLateGain)
	scattered := false
	for h, n := range way[1:] {
		scattered = scattered || p.scatters(n, way[h])
		carries := n.carries()
		if unread = slices.DeleteFunc(unread, func(c lateColumn) bool { return carries[c.names[h]] == nil }); len(unread) == 0 {
			break
		}
		carrying := p.carryCost(n, way[h])
		numbering += carrying(width{bytes: rowNumberLength})
		gain, cols := -numbering, []lateColumn(nil)
		for i := range unread {
			c := &unread[i]
			c.names, c.carrying = append(c.names, carries[c.names[h]]), c.carrying+carrying(c.width)
			if saved := c.carrying - p.fetchCost(n, c.width, scattered); saved > 0 {
				gain, cols = gain+saved, append(cols, *c)
			}
		}
		if gain > best {
			best, height, late = gain, h+1, cols
		}
	}
	return height, late
}

func (s *Scan) widthOf(c *expr.Column) width {
	sample := s.Table.Stats().Sample
	if sample == nil {
		return typicalWidth(c)
	}
	v := sample.Cols[s.Field(c)]
	if v.IsFlat() {
		return width{float64(4 + v.MeanLength()), true}
	}
	return width{bytes: float64(max(v.Bounds.Width(), 1))}
}

func typicalWidth(c *expr.Column) width {
	switch {
	case c.Type().IsString():
		return width{24, true}
	case c.Bounds != nil:
		return width{bytes: float64(c.Bounds.Width())}
	}
	return width{bytes: 8}
}

// carries maps the input columns whose values n outputs without reading them to their output columns.
func (n *Node) carries() map[*expr.Column]*expr.Column {
	carried := make(map[*expr.Column]*expr.Column, len(n.Columns))
	for _, c := range n.Columns {
		carried[c] = c
	}
	var read []*expr.Column
	exprs := n.Expressions()
	switch op := n.Op.(type) {
	case *Project:
		exprs = nil
		for i, e := range op.Exprs {
			if e != expr.Expr(n.Columns[i]) {
				exprs = append(exprs, e)
			}
		}
	case *Filter:
		for _, f := range op.Filters {
			read = append(read, f.Columns...)
		}
	case *Join:
		for _, key := range op.Keys {
			read = append(read, key.Probe, key.Build)
		}
	case *Aggregate:
		read = slices.Clone(op.Keys)
		for _, call := range op.Calls {
			if arg, _ := call.Arg.(*expr.Column); call.Determined && carried[arg] == nil {
				carried[arg] = call.Out
			} else {
				read = append(read, arg)
			}
		}
	case *Sort:
		for _, key := range op.Keys {
			read = append(read, key.Column)
		}
	case *Limit:
		read = op.Per
	case *Exchange:
		read = op.Keys
	case *Fetch:
		read = []*expr.Column{op.Numbers}
	case *Gather, *Buffer:
	default:
		return nil
	}
	for _, c := range slices.Concat(read, expr.Columns(exprs...)) {
		delete(carried, c)
	}
	return carried
}

// carryCost returns what it costs n to carry a column of its input from.
func (p *planner) carryCost(n, from *Node) func(width) float64 {
	var stores, spills bool
	switch op := n.Op.(type) {
	case *Join:
		spills = p.exceedsLimit(n.Inputs[1], indexBytes) || op.Strategy == join.Grace
		stores = from == n.Inputs[1] || !op.Merge && (spills || op.Strategy != join.Shared)
	case *Sort:
		stores = op.Keep == 0 || float64(op.Keep) > from.Rows/16
		spills = p.exceedsLimit(from, 0)
	case *Buffer, *Exchange:
		stores, spills = true, p.exceedsLimit(from, 0)
	case *Aggregate:
		// Each group's value is stored by a driver, in a partition, and by the merge.
		from = &Node{Rows: 3 * n.Rows}
		stores, spills = true, p.exceedsLimit(n, indexBytes)
	case *Filter:
	default:
		return func(width) float64 { return 0 }
	}
	return func(w width) float64 {
		cost := n.Rows * gatherCost
		if stores {
			cost += from.Rows * (storeCost + w.bytes*storeByteCost)
		}
		if stores && spills {
			cost += from.Rows * w.bytes * spillByteCost
			if w.isText {
				cost += from.Rows * w.bytes * spillTextCost
			}
		}
		return cost
	}
}

// scatters reports whether n outputs the rows of its input from far out of their order.
func (p *planner) scatters(n, from *Node) bool {
	switch op := n.Op.(type) {
	case *Join:
		return !op.Merge && (from == n.Inputs[1] || op.Strategy != join.Shared || p.exceedsLimit(n.Inputs[1], indexBytes))
	case *Sort, *Aggregate:
		return true
	}
	return false
}

func (p *planner) fetchCost(after *Node, w width, scattered bool) float64 {
	cost := fetchNearCost
	if scattered && w.isText {
		cost = fetchTextCost
	} else if scattered {
		cost = fetchCost
	}
	if after.Spread == Serial {
		cost *= float64(p.drivers)
	}
	return cost * after.Rows
}

// indexBytes is about what a join's index takes for a row.
const indexBytes = 24

// exceedsLimit reports whether holding n's rows, with extra bytes each, is likely to spill.
func (p *planner) exceedsLimit(n *Node, extra float64) bool {
	for _, c := range n.Columns {
		extra += typicalWidth(c).bytes
	}
	return p.QueryMemLimit > 0 && n.Rows*extra > float64(p.QueryMemLimit)/2
}

// insertFetch replaces the late columns by a row number along way, and turns its last node into the Fetch above that.
func insertFetch(way []*Node, late []lateColumn, fetch *Fetch) {
	top := way[len(way)-1]
	output := top.Columns
	numbers := expr.NewColumn("row of "+fetch.Scan.Name, vector.BigInt.Type())
	for h, n := range way {
		isLate := map[*expr.Column]bool{}
		for _, c := range late {
			isLate[c.names[h]] = true
		}
		switch op := n.Op.(type) {
		case *Project:
			op.Exprs = replaceLate(op.Exprs, n.Columns, isLate, expr.Expr(numbers))
		case *Aggregate:
			call := plan.AggregateCall{Func: plan.AnyValue, Arg: numbers, Out: numbers.Copy()}
			op.Calls, numbers = replaceLate(op.Calls, n.Columns[len(op.Keys):], isLate, call), call.Out
		}
		n.Columns = replaceLate(n.Columns, n.Columns, isLate, numbers)
	}
	fetch.Numbers = numbers
	for _, c := range late {
		fetch.Late, fetch.Fields = append(fetch.Late, c.names[len(way)-1]), append(fetch.Fields, fetch.Scan.Field(c.names[0]))
	}
	*top = *above(new(*top), fetch, output)
}

// replaceLate returns items without those whose columns are late, and with another in the place of the first.
func replaceLate[T any](items []T, cols []*expr.Column, isLate map[*expr.Column]bool, other T) (kept []T) {
	replaced := false
	for i, item := range items {
		if !isLate[cols[i]] {
			kept = append(kept, item)
		} else if !replaced {
			kept, replaced = append(kept, other), true
		}
	}
	return kept
}
