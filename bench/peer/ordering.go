package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ordering is what a query's outermost ORDER BY, LIMIT and OFFSET say. It is
// read here, not by Spillway's parser, so that a fault there cannot hide itself.
type ordering struct {
	keys          []string // names of result columns; none without ORDER BY
	limit, offset int      // a limit of 0 is none
	unlimited     string   // the query up to its LIMIT
}

var (
	orderBy    = regexp.MustCompile(`(?i)\bORDER\s+BY\s`)
	limitAtEnd = regexp.MustCompile(`(?i)\sLIMIT\s+([1-9]\d*)(?:\s+OFFSET\s+(\d+))?\s*$`)
	sortKey    = regexp.MustCompile(`(?i)^\s*(\w+)(?:\s+(?:ASC|DESC))?(?:\s+NULLS\s+(?:FIRST|LAST))?\s*$`)
)

func parseOrdering(sql string) (o ordering, err error) {
	o.unlimited = sql
	if m := limitAtEnd.FindStringSubmatch(sql); m != nil {
		o.unlimited = strings.TrimSuffix(sql, m[0])
		if o.limit, err = strconv.Atoi(m[1]); err != nil {
			return o, err
		}
		if o.offset, err = strconv.Atoi("0" + m[2]); err != nil {
			return o, err
		}
	}
	parts := orderBy.Split(o.unlimited, -1)
	last := parts[len(parts)-1]
	if inSubquery := strings.Count(last, ")") > strings.Count(last, "("); len(parts) == 1 || inSubquery {
		return o, nil
	}
	for key := range strings.SplitSeq(last, ",") {
		m := sortKey.FindStringSubmatch(key)
		if m == nil {
			return o, fmt.Errorf("cannot check the order: the sort key %q is not a name", strings.TrimSpace(key))
		}
		o.keys = append(o.keys, m[1])
	}
	return o, nil
}

// widened returns the query with one more row on each side of its LIMIT, and
// how many rows that adds in front.
func (o ordering) widened() (sql string, before int) {
	if o.limit == 0 {
		return o.unlimited, 0
	}
	before = min(o.offset, 1)
	return fmt.Sprintf("%s LIMIT %d OFFSET %d", o.unlimited, before+o.limit+1, o.offset-before), before
}

// keyColumns returns the places of the sort keys among a result's columns.
func (o ordering) keyColumns(columns []string) (places []int, err error) {
	for _, key := range o.keys {
		place := slices.IndexFunc(columns, func(name string) bool { return strings.EqualFold(name, key) })
		if place < 0 {
			return nil, fmt.Errorf("cannot check the order: the sort key %s is not in the result", key)
		}
		places = append(places, place)
	}
	return places, nil
}
