-- TPC-H query 4: Order priority checking
{{- $date := .Month "1993-01" "1997-10" "1993-07"}}
SELECT o_orderpriority, count(*) AS order_count
FROM orders
WHERE o_orderdate >= DATE '{{$date}}'
  AND o_orderdate < DATE '{{$date}}' + INTERVAL '3' MONTH
  AND EXISTS (
      SELECT *
      FROM lineitem
      WHERE l_orderkey = o_orderkey
        AND l_commitdate < l_receiptdate)
GROUP BY o_orderpriority
ORDER BY o_orderpriority
