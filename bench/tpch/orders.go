package tpch

import (
	"time"

	"github.com/spillway/spillway/vector"
)

// The number of a row of lineitem is that of its order, shifted left by
// lineBits, plus its place in the order.
const (
	maxLines = 7
	lineBits = 3
)

const (
	maxQuantity = 50
	maxTax      = 8
	// maxTotalPrice is that of the most lines, at the highest price and tax.
	maxTotalPrice = maxLines * maxQuantity * maxPrice * (100 + maxTax) / 100
)

// The dates of clause 4.2.2.12.
var (
	startDate   = day(1992, time.January, 1)
	currentDate = day(1995, time.June, 17)
	endDate     = day(1998, time.December, 31)
)

func day(year int, month time.Month, d int) int64 {
	return time.Date(year, month, d, 0, 0, 0, 0, time.UTC).UnixMicro() / vector.MicrosPerDay
}

// The draws on which several columns depend: two for each order, the rest for each line.
var (
	orderDate = newUniform("o_orderdate", startDate, endDate-151)
	lineCount = newUniform("l_linenumber", 1, maxLines)
	shipDelay = newUniform("l_shipdate", 1, 121)
	quantity  = newUniform("l_quantity", 1, maxQuantity)
	discount  = newUniform("l_discount", 0, 10)
	tax       = newUniform("l_tax", 0, maxTax)
)

// linesOf returns the range of row numbers that an order's lines have.
func linesOf(order int64) (from, to int64) {
	return order << lineBits, order<<lineBits + lineCount.at(order)
}

func appendLines(rows []int64, fromOrder, toOrder int64) []int64 {
	for order := fromOrder; order < toOrder; order++ {
		for line, end := linesOf(order); line < end; line++ {
			rows = append(rows, line)
		}
	}
	return rows
}

// orderKey uses the first 8 of every 32 keys, but for 0.
func orderKey(order int64) int64 { return (order+1)>>3<<5 | (order+1)&7 }

// orderKeys returns the keys for rows whose number, shifted right, is their order's.
func (db *database) orderKeys(name string, shift uint) column {
	return integers(name, bigintType, between(1, orderKey(db.orderCount-1)), func(dst, rows []int64) {
		for i, row := range rows {
			dst[i] = orderKey(row >> shift)
		}
	}).ascending(db.orderCount)
}

// buyers returns customers' keys, drawn evenly from those that 3 does not divide.
func (db *database) buyers(name string) column {
	count := db.customerCount - db.customerCount/3
	buyer := newUniform(name, 0, count-1)
	c := integers(name, bigintType, between(1, db.customerCount), func(dst, rows []int64) {
		buyer.fill(dst, rows)
		for i, nth := range dst {
			dst[i] = nth + nth/2 + 1
		}
	})
	c.stats.Distinct = count
	return c
}

// The statuses of an order. A line has one of the first two.
const (
	fulfilled = iota
	open
	partial
)

var statuses = []string{fulfilled: "F", open: "O", partial: "P"}

func lineStatus(shipDate int64) int64 {
	if shipDate > currentDate {
		return open
	}
	return fulfilled
}

func lineStatuses(name string, shipDate lineDate) column {
	return coded(name, statuses[:partial], func(dst, lines []int64) {
		shipDate.fill(dst, lines)
		for i, shipped := range dst {
			dst[i] = lineStatus(shipped)
		}
	})
}

func fillOrderStatus(dst, orders []int64) {
	for i, order := range orders {
		ordered := orderDate.at(order)
		first, end := linesOf(order)
		status := lineStatus(ordered + shipDelay.at(first))
		for line := first + 1; line < end; line++ {
			if lineStatus(ordered+shipDelay.at(line)) != status {
				status = partial
			}
		}
		dst[i] = status
	}
}

// fillTotalPrice sums each order's lines exactly, then rounds to cents.
func (db *database) fillTotalPrice(dst, orders []int64) {
	const perCent = 100 * 100
	for i, order := range orders {
		total := int64(0)
		for line, end := linesOf(order); line < end; line++ {
			total += db.extendedPrice(line) * (100 + tax.at(line)) * (100 - discount.at(line))
		}
		dst[i] = (total + perCent/2) / perCent
	}
}

func (db *database) extendedPrice(line int64) int64 {
	return quantity.at(line) * retailPrice(db.linePart.at(line))
}

func (db *database) fillExtendedPrice(dst, lines []int64) {
	for i, line := range lines {
		dst[i] = db.extendedPrice(line)
	}
}

var lineSupplier = newUniform("l_suppkey", 0, suppliersPerPart-1)

func (db *database) fillLineSupplier(dst, lines []int64) {
	db.linePart.fill(dst, lines)
	for i, line := range lines {
		dst[i] = db.supplierOf(dst[i], lineSupplier.at(line))
	}
}

func fillLineNumber(dst, lines []int64) {
	for i, line := range lines {
		dst[i] = line&(1<<lineBits-1) + 1
	}
}

func quantities(name string) column {
	c := integers(name, decimalType, between(100, 100*maxQuantity), func(dst, lines []int64) {
		for i, line := range lines {
			dst[i] = 100 * quantity.at(line)
		}
	})
	c.stats.Distinct = maxQuantity
	return c
}

func returnFlags(name string, receiptDate lineDate) column {
	const returned, accepted, notReceived = 0, 1, 2
	verdict := newUniform(name, returned, accepted)
	return coded(name, []string{returned: "R", accepted: "A", notReceived: "N"}, func(dst, lines []int64) {
		receiptDate.fill(dst, lines)
		for i, line := range lines {
			flag := verdict.at(line)
			if dst[i] > currentDate {
				flag = notReceived
			}
			dst[i] = flag
		}
	})
}

// lineDate is a date that each row of lineitem has.
type lineDate struct {
	bounds vector.Bounds
	fill   filler
}

var lineOrderDate = lineDate{orderDate.bounds(), func(dst, lines []int64) {
	for i, line := range lines {
		dst[i] = orderDate.at(line >> lineBits)
	}
}}

// plus returns the date that comes a random number of days after d.
func (d lineDate) plus(days uniform) lineDate {
	delay := days.bounds()
	return lineDate{between(d.bounds.Min+delay.Min, d.bounds.Max+delay.Max), func(dst, lines []int64) {
		d.fill(dst, lines)
		days.addTo(dst, lines)
	}}
}

func (d lineDate) column(name string) column { return integers(name, dateType, d.bounds, d.fill) }
