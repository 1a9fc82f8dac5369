package expr

import "testing"

func TestCalendarParts(t *testing.T) {
	s := newScope("d date")
	p := NewProjection(s.must(t, "(year d)", "(month d)", "(day d)"), s, Env{})
	for _, first := range []int64{firstDay, tabledDays.Min, -100, tabledDays.Max - 999, tabledDays.Max - 500, lastDay - 999} {
		days := intsOf(dateType, 1000, func(i int) int64 { return first + int64(i) })
		out, err := p.Eval(batchOf(days))
		if err != nil {
			t.Fatal(err)
		}
		for i := range out.Len {
			if y, m, d := days.Value(i).Time().Date(); out.Cols[0].Int(i) != int64(y) || out.Cols[1].Int(i) != int64(m) || out.Cols[2].Int(i) != int64(d) {
				t.Fatalf("wrong parts for %s", days.Value(i))
			}
		}
		if years := out.Cols[0]; years.Min != years.Int(0) || years.Max != years.Int(999) {
			t.Errorf("years from %s have the bounds %v", days.Value(0), years.Bounds)
		}
	}
}

func TestMonthArithmetic(t *testing.T) {
	for day := int64(firstDay); day <= lastDay; day++ {
		y, m, d := midnightOf(day).Date()
		if month, elapsed := monthOf(day); month != int64(12*y+int(m)-1) || elapsed != int64(d-1) {
			t.Fatalf("%s is day %d of month %d", midnightOf(day), elapsed, month)
		}
	}
}
