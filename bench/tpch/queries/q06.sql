-- TPC-H query 6: Forecasting revenue change
{{- $year := .Int 1993 1997 1994}}
{{- $discount := printf "0.%02d" (.Int 2 9 6)}}
SELECT sum(l_extendedprice * l_discount) AS revenue
FROM lineitem
WHERE l_shipdate >= DATE '{{$year}}-01-01'
  AND l_shipdate < DATE '{{$year}}-01-01' + INTERVAL '1' YEAR
  AND l_discount BETWEEN {{$discount}} - 0.01 AND {{$discount}} + 0.01
  AND l_quantity < {{.Int 24 25 24}}
