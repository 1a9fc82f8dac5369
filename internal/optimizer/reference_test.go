package optimizer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/spillway/spillway/expr"
	"github.com/spillway/spillway/plan"
	"github.com/spillway/spillway/source"
	"github.com/spillway/spillway/vector"
)

// This file runs plans in the most literal way, to tell whether two have the same answer.

// table is rows with whatever statistics a test gives them.
type table struct {
	source.Table // never scanned
	fields       []vector.Field
	rows         [][]vector.Value
	stats        source.Stats
}

func (t *table) Fields() []vector.Field { return t.fields }
func (t *table) Stats() *source.Stats   { return &t.stats }

func (t *table) scan(name string) *plan.Scan {
	scan := &plan.Scan{Name: name, Table: t}
	for i, f := range t.fields {
		scan.Fields, scan.Out = append(scan.Fields, i), append(scan.Out, expr.NewColumn(name+"."+f.Name, f.Type))
	}
	return scan
}

type row map[*expr.Column]vector.Value

// failure is the panic that carries a query's error.
type failure struct{ error }

// answer returns the sorted text of cols in each row of n.
func answer(n plan.Node, cols []*expr.Column) (lines []string, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r
		default:
			panic(r)
		}
	}()
	for _, r := range run(n) {
		lines = append(lines, r.text(cols))
	}
	slices.Sort(lines)
	return lines, nil
}

func (r row) text(cols []*expr.Column) (text string) {
	for _, col := range cols {
		text += r[col].String() + "|"
	}
	return text
}

// with returns r and other together. A missing row is padded with NULLs for cols.
func (r row) with(other row, cols []*expr.Column) row {
	both := maps.Clone(r)
	for _, col := range cols {
		both[col] = vector.NullValue(col.Type())
	}
	maps.Copy(both, other)
	return both
}

func batchOf(rows []row, cols []*expr.Column) *vector.Batch {
	batch := &vector.Batch{Len: len(rows)}
	for _, col := range cols {
		b := vector.NewBuilder(col.Type(), nil)
		for _, r := range rows {
			b.AppendValue(r[col])
		}
		batch.Cols = append(batch.Cols, b.Vector())
	}
	return batch
}

func evaluate(e expr.Expr, rows []row) (values []vector.Value) {
	if len(rows) == 0 {
		return nil
	}
	cols := expr.Columns(e)
	out, err := expr.NewProjection([]expr.Expr{e}, cols, expr.Env{}).Eval(batchOf(rows, cols))
	if err != nil {
		panic(failure{err})
	}
	for i := range rows {
		values = append(values, out.Cols[0].Value(i))
	}
	return values
}

func passing(rows []row, conds []expr.Expr) []row {
	for _, cond := range conds {
		var kept []row
		for i, v := range evaluate(cond, rows) {
			if v == vector.BoolValue(true) {
				kept = append(kept, rows[i])
			}
		}
		rows = kept
	}
	return rows
}

func run(n plan.Node) (rows []row) {
	switch n := n.(type) {
	case *plan.Scan:
		for _, values := range n.Table.(*table).rows {
			r := row{}
			for i, field := range n.Fields {
				r[n.Out[i]] = values[field]
			}
			rows = append(rows, r)
		}
	case *plan.Values:
		for _, exprs := range n.Rows {
			rows = append(rows, project([]row{{}}, exprs, n.Out)...)
		}
	case *plan.Filter:
		return passing(run(n.Input), n.Conditions)
	case *plan.Project:
		return project(run(n.Input), n.Exprs, n.Out)
	case *plan.Union:
		for _, b := range n.Branches {
			rows = append(rows, project(run(b.Input), expr.Exprs(b.From), n.Out)...)
		}
	case *plan.Sort:
		// Any total order on the keys will do, as long as both plans use it.
		rows = run(n.Input)
		keys := plan.Reads(n)
		slices.SortStableFunc(rows, func(a, b row) int {
			return vector.StringValue(a.text(keys)).Compare(vector.StringValue(b.text(keys)))
		})
	case *plan.Limit:
		seen := map[string]int64{}
		return where(run(n.Input), func(r row) bool {
			seen[r.text(n.Per)]++
			place := seen[r.text(n.Per)] - n.Offset
			return place > 0 && (n.Count == plan.NoLimit || place <= n.Count)
		})
	case *plan.Join:
		return runJoin(n)
	case *plan.Aggregate:
		return runAggregate(n)
	}
	return rows
}

func project(input []row, exprs []expr.Expr, out []*expr.Column) []row {
	rows := make([]row, len(input))
	for i := range rows {
		rows[i] = row{}
	}
	for i, e := range exprs {
		for j, v := range evaluate(e, input) {
			rows[j][out[i]] = v
		}
	}
	return rows
}

func runJoin(j *plan.Join) (rows []row) {
	leftNumber, rightNumber := expr.NewColumn("l", bigint), expr.NewColumn("r", bigint)
	left, right := run(j.Left), run(j.Right)
	var pairs []row
	for l := range left {
		for r := range right {
			pair := left[l].with(right[r], nil)
			pair[leftNumber], pair[rightNumber] = integer(l), integer(r)
			pairs = append(pairs, pair)
		}
	}
	pairs = passing(pairs, j.On)
	test := j.Test
	if test == nil {
		test = expr.Bool(true)
	}
	verdicts, matchedRight := slices.Repeat([]vector.Value{vector.BoolValue(false)}, len(left)), make([]bool, len(right))
	for i, v := range evaluate(test, pairs) {
		verdict := &verdicts[pairs[i][leftNumber].Int()]
		if *verdict == vector.BoolValue(true) {
			if j.Kind == plan.Single {
				panic(failure{errors.New("more than one row")})
			}
		} else if v != vector.BoolValue(false) {
			*verdict = v
		}
		matchedRight[pairs[i][rightNumber].Int()] = true
	}
	if j.Kind.OutputsRight() {
		rows = pairs
	}
	for i, l := range left {
		switch unmatched := verdicts[i] == vector.BoolValue(false); {
		case j.Kind == plan.Mark:
			rows = append(rows, l.with(row{j.Mark: verdicts[i]}, nil))
		case j.Kind == plan.Semi && !unmatched, j.Kind == plan.Anti && unmatched:
			rows = append(rows, l)
		case unmatched && slices.Contains([]plan.JoinKind{plan.Left, plan.Single, plan.Full}, j.Kind):
			rows = append(rows, l.with(nil, j.Right.Columns()))
		}
	}
	for i, r := range right {
		if !matchedRight[i] && (j.Kind == plan.Right || j.Kind == plan.Full) {
			rows = append(rows, r.with(nil, j.Left.Columns()))
		}
	}
	return rows
}

func runAggregate(a *plan.Aggregate) (rows []row) {
	input := run(a.Input)
	groups := map[string][]int{}
	if len(a.Keys) == 0 {
		groups[""] = nil
	}
	for i, r := range input {
		groups[r.text(a.Keys)] = append(groups[r.text(a.Keys)], i)
	}
	args := make([][]vector.Value, len(a.Calls))
	for i, call := range a.Calls {
		if call.Arg == nil {
			call.Arg = expr.Bool(true)
		}
		args[i] = evaluate(call.Arg, input)
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		out := row{}
		for _, key := range a.Keys {
			out[key] = input[groups[name][0]][key]
		}
		for i, call := range a.Calls {
			var values []vector.Value
			for _, member := range groups[name] {
				if v := args[i][member]; !v.Null && (!call.Distinct || !slices.Contains(values, v)) {
					values = append(values, v)
				}
			}
			out[call.Out] = fold(call, values)
		}
		rows = append(rows, out)
	}
	return rows
}

func fold(call plan.AggregateCall, values []vector.Value) vector.Value {
	switch {
	case call.Func == plan.Count:
		return integer(len(values))
	case len(values) == 0:
		return vector.NullValue(call.Out.Type())
	case call.Func == plan.Min:
		return slices.MinFunc(values, vector.Value.Compare)
	case call.Func == plan.Sum:
		var sum int64
		for _, v := range values {
			sum += v.Int()
		}
		return vector.IntValue(call.Out.Type(), sum)
	}
	return slices.MaxFunc(values, vector.Value.Compare)
}

var bigint = vector.BigInt.Type()

func integer(i int) vector.Value { return vector.IntValue(bigint, int64(i)) }

// checkWellFormed fails unless root keeps the contract of package plan and outputs keep.
func checkWellFormed(t testing.TB, root plan.Node, keep []*expr.Column) {
	t.Helper()
	var faults []string
	defined := map[*expr.Column]bool{}
	var visit func(n plan.Node) map[*expr.Column]bool
	visit = func(n plan.Node) map[*expr.Column]bool {
		available, outputs := map[*expr.Column]bool{}, map[*expr.Column]bool{}
		for _, input := range n.Inputs() {
			maps.Copy(available, visit(*input))
		}
		for _, col := range plan.Reads(n) {
			if !available[col] {
				faults = append(faults, fmt.Sprintf("%T reads %s, which no input has", n, col))
			}
		}
		for i, col := range n.Columns() {
			passedOn := available[col]
			if p, ok := n.(*plan.Project); ok {
				if passedOn = p.Exprs[i] == col; p.Exprs[i].Type() != col.Type() {
					faults = append(faults, fmt.Sprintf("%s has the wrong type", col))
				}
			} else if a, ok := n.(*plan.Aggregate); ok {
				passedOn = i < len(a.Keys)
			}
			if outputs[col] || defined[col] && !passedOn {
				faults = append(faults, fmt.Sprintf("%T repeats %s", n, col))
			}
			outputs[col], defined[col] = true, true
		}
		switch n := n.(type) {
		case *plan.Join:
			if n.BuildLeft && (n.Kind == plan.Single || n.Test != nil) {
				faults = append(faults, "a join may not build its left side")
			}
		case *plan.Limit:
			if _, sorted := n.Input.(*plan.Sort); len(n.Per) > 0 && !sorted {
				faults = append(faults, "a limit per run has lost its sort")
			}
		}
		return outputs
	}
	if outputs := visit(root); !every(keep, func(col *expr.Column) bool { return outputs[col] }) {
		faults = append(faults, "a result column is missing")
	}
	if len(faults) > 0 {
		t.Fatalf("%q in\n%s", faults, plan.Format(root))
	}
}
