-- Queries on TPC-H's tables whose state, at scale factor 5, is 5 to 50 times 128 MB.
-- The sizes given are for that scale, with 8 bytes for a number and 4 more than
-- its length for a string, before any hash table.
--
-- Each result is small, yet depends on all the work: aggregates of groups are not
-- sums of sums, and those of joins mix both sides.

-- query: group_text
-- Over 20 million groups on a string of about 70 bytes: 2 GB.
SELECT count(*) AS n, sum(items * items) AS squares, max(quantity) AS most, sum(length(label)) AS letters
FROM (
    SELECT concat(l_comment, ' / ', l_shipinstruct, ' / ', l_shipmode, ' / ', upper(substring(l_comment, 1, 20))) AS label,
           count(*) AS items, sum(l_quantity) AS quantity
    FROM lineitem
    GROUP BY label
) AS g;

-- query: group_numbers
-- 30 million groups on two keys in no order: 1.4 GB.
SELECT items, count(*) AS n, max(price) AS dearest, sum(quantity * discount) AS weighted
FROM (
    SELECT count(*) AS items, sum(l_extendedprice) AS price, sum(l_quantity) AS quantity, max(l_discount) AS discount
    FROM lineitem
    GROUP BY l_partkey, l_shipdate
) AS g
GROUP BY items
ORDER BY items;

-- query: count_distinct
-- 30 million pairs for each of two counts, in 50,000 groups: 1.6 GB.
SELECT count(*) AS n, sum(remarks * remarks) AS squares, max(remarks) AS most, sum(remarks * prices) AS products
FROM (
    SELECT count(DISTINCT l_comment) AS remarks, count(DISTINCT l_extendedprice) AS prices
    FROM lineitem
    GROUP BY l_suppkey
) AS g;

-- query: sort
-- All rows and columns of lineitem, of which the later half is read: 4.5 GB.
SELECT count(*) AS n, sum(l_orderkey + l_partkey + l_suppkey + l_linenumber) AS key_sum,
       sum(l_quantity + l_extendedprice + l_discount + l_tax) AS number_sum,
       min(l_shipdate) AS shipped, min(l_commitdate) AS promised, min(l_receiptdate) AS received,
       sum(length(l_returnflag) + length(l_linestatus) + length(l_shipinstruct) + length(l_shipmode)) AS letters,
       max(l_comment) AS last_comment
FROM (
    SELECT *
    FROM lineitem
    ORDER BY l_shipdate, l_partkey, l_orderkey, l_linenumber
    OFFSET {{scaled 3_000_000}}
) AS s;

-- query: sort_text
-- 30 million rows by a string: 1.4 GB.
SELECT count(*) AS n, min(l_comment) AS first_comment, sum(l_orderkey * l_linenumber) AS key_sum
FROM (
    SELECT l_comment, l_orderkey, l_linenumber
    FROM lineitem
    ORDER BY l_comment, l_orderkey, l_linenumber
    OFFSET {{scaled 5_000_000}}
) AS s;

-- query: join_wide
-- The smaller side is 7.5 million orders with their text: 0.8 GB.
SELECT count(*) AS n, sum(CASE WHEN l_comment < o_comment THEN o_totalprice ELSE l_extendedprice END) AS price,
       max(CASE WHEN l_shipmode < o_orderpriority OR l_quantity = 1 THEN o_clerk END) AS clerk,
       min(CASE WHEN l_discount = 0 THEN o_orderdate ELSE l_shipdate END) AS earliest
FROM lineitem
JOIN orders ON l_orderkey = o_orderkey;

-- query: join_inner
-- 30 million rows on each side, on three keys in no order: 1.9 GB a side.
SELECT count(*) AS n, sum(a.l_quantity * b.l_extendedprice) AS price,
       sum(CASE WHEN a.l_comment < b.l_comment THEN 1 ELSE 0 END) AS ascending
FROM lineitem AS a
JOIN lineitem AS b ON a.l_partkey = b.l_partkey AND a.l_suppkey = b.l_suppkey AND a.l_shipdate = b.l_shipdate;

-- query: join_full
-- 30 million rows on each side, of which most find no partner: 1 GB a side.
SELECT count(*) AS n, count(a.l_orderkey) AS with_left, count(b.l_orderkey) AS with_right,
       sum(coalesce(a.l_extendedprice, 1) * coalesce(b.l_quantity, 1)) AS price
FROM lineitem AS a
FULL JOIN lineitem AS b ON a.l_partkey = b.l_partkey AND a.l_shipdate = b.l_receiptdate;

-- query: join_skewed
-- 1.4 GB a side. Whichever is built, 30% of it has one key, which matches one row of the other.
SELECT count(*) AS n, sum(a.price * b.quantity) AS price,
       sum(CASE WHEN a.remark < b.remark THEN 1 ELSE 0 END) AS ascending
FROM (
    SELECT CASE WHEN l_quantity <= 15 AND l_orderkey > 2 THEN 1000003 ELSE l_orderkey * 1000003 + l_linenumber - 1 END AS k,
           l_extendedprice AS price, l_comment AS remark
    FROM lineitem
) AS a
JOIN (
    SELECT CASE WHEN l_quantity > 35 AND l_orderkey > 2 THEN 2000006 ELSE l_orderkey * 1000003 + l_linenumber - 1 END AS k,
           l_quantity AS quantity, upper(l_comment) AS remark
    FROM lineitem
) AS b ON a.k = b.k;
