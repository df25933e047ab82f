-- A join and a sort make this a JOB. It runs in strict mode: remove the
-- WHERE or the LIMIT to see the step fail before any data is read.
SELECT s.region AS region, p.category AS category,
       count(*) AS orders, sum(s.amount) AS revenue
FROM shop.sales s
JOIN shop.products p ON p.product_id = s.product_id
WHERE s.dt = '${day}'
GROUP BY s.region, p.category
ORDER BY revenue DESC, region
LIMIT 5;
