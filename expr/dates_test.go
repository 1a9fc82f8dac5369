package expr

import (
	"testing"
	"time"
)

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

// Go's zero time is a Monday's midnight, so Truncate rounds to weeks as SQL does.
func TestDateTruncOfBatches(t *testing.T) {
	s := newScope("t datetime")
	for name, length := range map[string]time.Duration{"second": time.Second, "hour": time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour} {
		for _, step := range []int64{1, microsPerSecond / 2, microsPerHour, 123_456_789_012_345} {
			for _, first := range []int64{-400 * step, 5} {
				v := intsOf(datetimeType, 1000, func(i int) int64 { return first + int64(i)*step })
				out := evalAll(t, s, batchOf(v), "(date_trunc '"+name+"' t)")[0]
				for i := range v.Len {
					if want := v.Value(i).Time().Truncate(length).UnixMicro(); out.Int(i) != want || want < out.Min || want > out.Max {
						t.Fatalf("the %s of %s is %s, within %v", name, v.Value(i), out.Value(i), out.Bounds)
					}
				}
			}
		}
	}
}
