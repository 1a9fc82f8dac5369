package binder

import "github.com/spillway/spillway/expr"

// exprList holds expressions, each once unless it is volatile. The zero value is empty.
type exprList struct {
	list   []expr.Expr
	places map[uint64][]int // by hash
}

func (l *exprList) find(e expr.Expr) (place int, ok bool) {
	for _, place := range l.places[expr.Hash(e)] {
		if expr.Equal(l.list[place], e) {
			return place, true
		}
	}
	return 0, false
}

// add returns the place of e, which is a new one at the end if e is not yet there.
func (l *exprList) add(e expr.Expr) int {
	if place, ok := l.find(e); ok {
		return place
	}
	place := len(l.list)
	l.list = append(l.list, e)
	if !expr.IsVolatile(e) {
		if l.places == nil {
			l.places = map[uint64][]int{}
		}
		hash := expr.Hash(e)
		l.places[hash] = append(l.places[hash], place)
	}
	return place
}
