// Package operators is the home of the sources, transforms and sinks that
// package exec runs, one algorithm to a sub-package.
//
// An operator is configured by its exported fields, names columns by their place
// in its input, and runs once. One that blocks keeps its rows in pages of the
// query's store, which are evicted to disk without its knowing. Its own duty is
// to keep what it holds beside them, such as a hash table, within its quota, by
// cutting the work into partitions or runs.
package operators
