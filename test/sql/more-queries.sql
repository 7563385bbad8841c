-- Statements as users and tools write them, in the form of queries.sql. Where DuckDB refuses one, we must too.

-- section: syntax
select 1;
SELECT 1 a, 2 "b c", 3 AS select, 4 AS 'text', total: 5,;
SELECT $$it's$$ AS a, E'a\tb' AS b, 'a''b' AS c, 1_000_000 AS d, .5 AS e, 5. AS f, 1e-2 AS g, -2147483648 AS h, 99999999999999999999 AS i;
SELECT 2 ** 3 ** 2, -2 ** 2, 2 + 3 * 4 % 5, 1 << 2 + 1, 5 & 3 | 8, ~5, - - 3, 10 - 2 - 3, 2 ^ 3, +4;
SELECT NOT 1 = 2, NOT true AND false, true OR false AND false, 1 = 1 IS TRUE, 1 BETWEEN 0 AND 2 AND true, 'a' || 'b' = 'ab', 1 + 1 IN (2), NULL ISNULL, 1 NOTNULL, 1 NOT NULL;
SELECT 1 < 2 < 3;
SELECT 1 /* a /* nested */ comment */ + 2 AS three;
SELECT id<>1, id!=2, id==3, id>=-1, id*-1, id<-1 FROM customers WHERE id < 4;
(SELECT id FROM customers WHERE id < 3);
((SELECT id FROM customers ORDER BY id DESC LIMIT 5)) ORDER BY id LIMIT 2;
FROM customers SELECT name WHERE id = 7;
TABLE countries;
VALUES (1, 'a'), (2.5, NULL);
VALUES (2), (1) ORDER BY 1;
SELECT * FROM (VALUES ([1, 2], {'a': 1}), ([], {'a': 2})) v (l, s);
SELECT id FROM customers ORDER BY id OFFSET 3 ROWS FETCH FIRST 2 ROWS ONLY;
SELECT id FROM customers ORDER BY id OFFSET 497;
SELECT id FROM customers ORDER BY id LIMIT 1 + 1 OFFSET 2 * 2;
SELECT code FROM countries ORDER BY code LIMIT ALL;
SELECT code FROM countries ORDER BY code LIMIT NULL;
SELECT main.customers.id, customers.name, "CUSTOMERS"."TIER" FROM main.customers WHERE id < 3;
SELECT c.a, c.name FROM customers c (a) WHERE a < 3;
SELECT name.upper().length(), (id + 1).abs() FROM customers WHERE id < 3;
SELECT trim(BOTH 'C' FROM name), trim(LEADING FROM '  a '), trim(TRAILING '0' FROM name), trim(name, 'C0'), position('0' IN name), substring(name FROM 2 FOR 3), substring(name FOR 2), substring(name FROM 10) FROM customers WHERE id < 12;
SELECT name ~ 'Cust.*1', name !~ '.*2', name SIMILAR TO '.*0[12]', name NOT SIMILAR TO 'C', name ~~ '%1', name !~~* 'c%', name ^@ 'Cu', 'mer' IN name FROM customers WHERE id < 4;
SELECT INTERVAL 1 DAY, INTERVAL '1' HOUR, INTERVAL (id) MONTH, INTERVAL '1 year 2 days', INTERVAL 2 WEEKS, INTERVAL '1.5' SECOND, '3 days'::INTERVAL FROM customers WHERE id < 3;
SELECT TIMESTAMP WITH TIME ZONE '2024-01-01 10:00:00+02', '2024-01-01'::TIMESTAMP WITHOUT TIME ZONE, TIME '12:30:00', 1::DOUBLE PRECISION, 1::NUMERIC, 'abc'::VARCHAR(2), 1::INT8, 1::UTINYINT, 2::HUGEINT, 1::REAL;
SELECT * RENAME (name AS label) FROM customers WHERE id < 2;
SELECT * EXCLUDE born REPLACE id + 1 AS id FROM customers WHERE id < 2;
SELECT address.* FROM orders WHERE id < 9;
SELECT c FROM countries c;
SELECT COLUMNS('^(id|name)$') FROM customers WHERE id < 3;
SELECT min(COLUMNS(*)), max(COLUMNS(* EXCLUDE (id))) FROM customers;
SELECT count(*) FROM orders WHERE COLUMNS('price|weight') IS NOT NULL;
SELECT id = ANY ([1, 2]), id <> ALL ([1, 2]), id IN [2, 3] FROM customers WHERE id < 5;
SELECT [x * 2 FOR x IN [1, 2, 3] IF x > 1], list_transform([1, 2], x -> x + id), list_filter([1, 2, 3], lambda x: x > id), ARRAY[1, 2][2], [1, 2, 3][2:], 'hello'[2:3] FROM customers WHERE id < 3;
SELECT struct_pack(a := 1, b := 'x'), struct_pack(id, name).name, {a: {b: id}}.a.b FROM customers WHERE id < 3;
SELECT NULL AS nothing, NULL + 1, coalesce(NULL, NULL), CASE WHEN false THEN 1 END;
SELECT year, month, value, key, count, date, timestamp, first, filter FROM (SELECT 1 AS year, 2 AS month, 3 AS value, 4 AS key, 5 AS count, 6 AS date, 7 AS timestamp, 8 AS first, 9 AS filter);
SELECT extra -> 'device' ->> 'os', extra ->> 'source' = 'ad' FROM orders WHERE id < 20;
SELECT * FROM (SELECT id, id, name AS id_1 FROM customers WHERE id < 2);
SELECT column_name, column_type, "null" FROM (DESCRIBE orders);
DESCRIBE SELECT id + 1 AS a, sum(price) AS b, avg(id) AS c, count(*) AS d, min(seen) AS e FROM orders GROUP BY 1;
DESC countries;

-- section: names
SELECT id + 1 AS id FROM customers WHERE id < 3 ORDER BY -id;
SELECT -id AS id FROM customers WHERE id < 3 ORDER BY id;
SELECT id % 2 AS id, count(*) FROM customers WHERE id < 5 GROUP BY id;
SELECT id % 2 AS parity, count(*) FROM customers GROUP BY parity ORDER BY parity DESC;
SELECT sum(id) AS id FROM customers GROUP BY tier HAVING id > 30000;
SELECT -id AS id FROM customers GROUP BY id HAVING id > 497;
SELECT tier, count(*) AS n, n * 2 AS twice, twice / sum(n) OVER () AS share FROM customers GROUP BY tier;
SELECT upper(tier) AS t, length(t) FROM customers GROUP BY t;
SELECT upper(tier) || '!' FROM customers GROUP BY upper(tier);
SELECT c.tier FROM customers c GROUP BY tier ORDER BY c.tier NULLS FIRST;
SELECT address.city, count(*) FROM orders GROUP BY address.city;
SELECT address.city, count(*) FROM orders GROUP BY address;
SELECT year(placed) + 1, count(*) FROM orders GROUP BY year(placed) ORDER BY year(placed);
SELECT tier FROM customers GROUP BY upper(tier);
SELECT id FROM customers ORDER BY 2;
SELECT id FROM customers ORDER BY 'name';
SELECT customers.id FROM customers c;
SELECT sum(count(*)) FROM customers;
SELECT count(*) FROM customers GROUP BY 1;
SELECT id FROM customers WHERE row_number() OVER () = 1;
SELECT id FROM customers HAVING id > 1;
SELECT 1 FROM customers HAVING count(*) > 1;
SELECT 'all' AS label, count(*) FROM customers GROUP BY ALL;
SELECT 'all' AS label, count(*) FROM blank GROUP BY 1;
SELECT count(*) FROM customers GROUP BY ();
SELECT * FROM countries GROUP BY ALL ORDER BY ALL DESC;
SELECT * EXCLUDE (nothing) FROM countries;
SELECT id FROM customers LIMIT -1;
SELECT a AS a;

-- section: grouping
SELECT country, status, count(*), sum(price) FROM orders GROUP BY ROLLUP (country, status);
SELECT gift, status, grouping(gift, status), grouping(status), avg(quantity) FROM orders GROUP BY CUBE (gift, status);
SELECT tier, country, count(*) FROM customers GROUP BY GROUPING SETS ((tier), (country), (tier, country), ()) HAVING tier IS NULL OR country = 'DE';
SELECT status, year(placed) AS y, count(*) FROM orders GROUP BY status, ROLLUP (y) ORDER BY status, y NULLS FIRST;
SELECT label, count(*) FROM blank GROUP BY ROLLUP (label);
SELECT * FROM (SELECT tier, count(*) AS n FROM customers GROUP BY ROLLUP (tier)) WHERE tier IS NULL;
SELECT * FROM (SELECT count(*) AS n FROM customers) WHERE false;
SELECT tier, country FROM customers GROUP BY (tier, country);
SELECT DISTINCT tags FROM orders;
SELECT address, count(*) FROM orders GROUP BY 1;
SELECT count(DISTINCT tags), count(DISTINCT address), count(tags), count(address) FROM orders;
SELECT DISTINCT ON (customer) customer, id, price FROM orders ORDER BY customer, price DESC, id;
SELECT DISTINCT ON (1, gift) status, id FROM orders ORDER BY big;
SELECT DISTINCT tier FROM customers ORDER BY tier DESC LIMIT 2;
SELECT DISTINCT count(*) > 900 FROM orders GROUP BY status;
SELECT DISTINCT 1, NULL FROM customers;
SELECT count(), count(1), count(NULL), count(ALL tier), sum(1), min(NULL), max('a') FROM customers;
SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY weight), percentile_disc(0.3) WITHIN GROUP (ORDER BY quantity), mode() WITHIN GROUP (ORDER BY status) FROM orders;
SELECT status, sum(CASE WHEN gift THEN price ELSE 0 END) / sum(price), round(100.0 * count(*) FILTER (WHERE gift) / count(*), 1) FROM orders GROUP BY 1;
SELECT string_agg(DISTINCT tier, '|' ORDER BY tier), array_agg(DISTINCT country ORDER BY country DESC), max(name) FILTER (WHERE id < 0) FROM customers;
SELECT sum(note::INTEGER) FILTER (WHERE note IS NULL) FROM orders WHERE note IS NULL;
SELECT min(placed), max(placed), count(*) FROM orders WHERE id >= 2048;
SELECT min(score), max(score), count(score) FROM orders WHERE score > 1e301;
SELECT date_trunc('week', placed) AS week, count(DISTINCT customer) AS active FROM orders WHERE placed >= DATE '2024-06-01' - INTERVAL 30 DAY GROUP BY week ORDER BY week;
SELECT approx_count_distinct(status), skewness(weight), kurtosis(weight), mad(weight), geomean(weight + 1), product(1 + weight / 1e5) FROM orders;
SELECT entropy(status), entropy(customer), weighted_avg(weight, quantity) FROM orders GROUP BY gift;

-- section: subqueries
SELECT id, id IN (SELECT customer FROM orders WHERE weight > 15), id NOT IN (SELECT customer FROM orders WHERE weight > 15 AND customer IS NOT NULL) FROM customers;
SELECT country, country IN (SELECT code FROM countries), country IN (SELECT label FROM blank), country NOT IN (SELECT label FROM blank) FROM orders GROUP BY 1;
SELECT count(*) FROM orders WHERE gift OR customer IN (SELECT id FROM customers WHERE tier = 'gold');
SELECT count(*) FILTER (WHERE customer IN (SELECT id FROM customers WHERE tier = 'gold')) FROM orders;
SELECT customer FROM orders GROUP BY 1 HAVING count(*) IN (SELECT vat FROM countries);
SELECT count(*) FROM orders WHERE customer = ANY (SELECT id FROM customers WHERE id IN (SELECT vat FROM countries));
SELECT count(*) FROM orders WHERE quantity <> ALL (SELECT vat FROM countries);
SELECT count(*) FROM orders WHERE quantity IN (VALUES (1), (2.0));
SELECT count(*) FROM orders o LEFT JOIN customers c ON c.id = o.customer AND c.country IN (SELECT code FROM countries WHERE vat > 15) WHERE c.id IS NULL;
SELECT id FROM orders WHERE placed = (SELECT max(placed) FROM orders);
SELECT id FROM orders WHERE price > (SELECT max(price) - 1 FROM orders WHERE price < (SELECT max(price) FROM orders));
SELECT count(*) FROM orders WHERE due BETWEEN (SELECT min(born) FROM customers) AND (SELECT max(due) FROM orders) - 400;
SELECT weight > (SELECT avg(weight) FROM orders) AS heavy, count(*) FROM orders GROUP BY heavy;
SELECT (SELECT list(code ORDER BY code) FROM countries) AS codes, (SELECT address FROM orders WHERE id = 5).floor, (SELECT tags FROM orders WHERE id < 0);
SELECT count(*) FROM orders WHERE list_contains((SELECT list(code) FROM countries), country);
SELECT count(*) FROM customers WHERE NOT EXISTS (SELECT 1 FROM blank) AND EXISTS (SELECT * FROM orders WHERE id = 17);
SELECT CASE WHEN id < 2 THEN (SELECT 'low') ELSE name END FROM customers WHERE id < 4;
SELECT (SELECT 1, 2);
SELECT 19 IN (SELECT vat FROM countries), 5 NOT IN (SELECT vat FROM countries);
WITH a AS (SELECT 1 AS x), b AS (SELECT x + 1 AS x FROM a) SELECT * FROM a, b;
WITH customers AS (FROM customers WHERE id < 3) SELECT count(*) FROM customers;
WITH t AS MATERIALIZED (SELECT customer, sum(price) AS total FROM orders GROUP BY 1) SELECT customer FROM t WHERE total = (SELECT max(total) FROM t);
WITH t AS (SELECT 1 AS x) SELECT * FROM (WITH t AS (SELECT 2 AS x) FROM t) a, t;
WITH RECURSIVE t AS (SELECT 1 AS x) FROM t;
WITH unused AS (FROM nowhere) SELECT 1;
WITH drawn AS (SELECT id, random() AS r FROM customers) SELECT count(*) FROM drawn a JOIN drawn b USING (id) WHERE a.r = b.r;
SELECT count(*) FROM (SELECT random() AS r FROM customers) WHERE r < 0.5 AND r >= 0.5;
SELECT count(*) FROM (SELECT r, r AS s FROM (SELECT random() AS r FROM customers)) WHERE r = s;
SELECT * FROM (SELECT id FROM customers ORDER BY id LIMIT 10 OFFSET 5) LIMIT 20 OFFSET 7;
SELECT * FROM (SELECT id, tier FROM customers ORDER BY id DESC) WHERE tier = 'gold' LIMIT 3;
SELECT count(*) FROM (SELECT DISTINCT tier, country FROM customers);
SELECT count(*) FROM (SELECT id FROM orders LIMIT 2500);
SELECT count(*) FROM (FROM customers TABLESAMPLE 20 ROWS);
SELECT count(*) FROM customers USING SAMPLE 100%;
SELECT count(*) FROM countries USING SAMPLE reservoir(50 ROWS) REPEATABLE (1);

-- section: sets
SELECT tier FROM customers UNION ALL SELECT code FROM countries UNION SELECT 'x';
SELECT id FROM customers WHERE id < 5 UNION SELECT vat FROM countries INTERSECT SELECT 10 ORDER BY id DESC LIMIT 3;
SELECT quantity FROM orders WHERE id < 100 INTERSECT ALL SELECT quantity FROM orders WHERE id BETWEEN 100 AND 200;
SELECT country, gift FROM orders WHERE id < 100 EXCEPT ALL SELECT country, gift FROM orders WHERE id BETWEEN 100 AND 150;
SELECT tier FROM customers EXCEPT SELECT 'gold' EXCEPT SELECT NULL;
SELECT code, vat FROM countries UNION ALL BY NAME SELECT 1.5 AS vat, 'x' AS extra;
SELECT 1 AS a UNION SELECT 'x';
SELECT NULL AS a UNION ALL SELECT DATE '2024-01-01' UNION ALL SELECT TIMESTAMP '2024-01-01 10:00:00';
(SELECT id FROM customers ORDER BY id LIMIT 2) UNION ALL (SELECT id FROM orders ORDER BY id DESC LIMIT 2);
SELECT * FROM (SELECT id, 'o' AS side FROM orders UNION ALL SELECT id, 'c' FROM customers) WHERE side = 'c' AND id > 497;
SELECT count(*) FROM (SELECT id FROM orders UNION ALL SELECT id FROM customers LIMIT 6100);
SELECT l[1].sku FROM (SELECT lines AS l FROM orders WHERE id < 9 UNION ALL SELECT lines FROM orders WHERE id > 5990);
SELECT id, id FROM customers WHERE id < 2 UNION ALL SELECT 7, 8;
SELECT 1, 2 UNION SELECT 1;
SELECT * FROM range(3);
SELECT * FROM generate_series(10, 1, -3) AS t (n);
SELECT generate_series FROM generate_series(DATE '2024-01-01', DATE '2024-06-01', INTERVAL 1 MONTH);
SELECT d::DATE, count(id) FROM range(TIMESTAMP '2023-01-01', TIMESTAMP '2023-01-09', INTERVAL 1 DAY) t (d) LEFT JOIN orders ON placed::DATE = d GROUP BY 1;
SELECT count(*), sum(i) FROM range(200000) t (i) WHERE i % 3 = 0;
SELECT * FROM range(10000000000000) LIMIT 3;
SELECT count(*) FROM range(5, 5), range(NULL);

-- section: lists
SELECT id, tag FROM orders, unnest(tags) AS t (tag) WHERE id < 30;
SELECT tag, sum(price) FROM orders CROSS JOIN unnest(tags) t (tag) WHERE tag <> 'red' GROUP BY 1;
SELECT l.sku, sum(l.units) FROM orders, LATERAL unnest(lines) t (l) GROUP BY 1;
SELECT * FROM unnest([3, 1, NULL]);
SELECT id, unnest(tags), unnest(lines).sku FROM orders WHERE id < 30;
SELECT id, unnest(lines, recursive := true) FROM orders WHERE id < 30;
SELECT unnest(address) FROM orders WHERE id < 30;
SELECT upper(unnest(tags)) AS tag FROM orders WHERE id < 30 ORDER BY tag;
SELECT count(*) FROM (SELECT unnest(lines) FROM orders);
SELECT unnest(range(3)) AS i, 'x' AS c;
SELECT unnest(string_split(note, ',')) AS part, id FROM orders WHERE id < 90;
SELECT sum(len(lines)), sum(len(list_filter(lines, l -> l.units > 2))), sum(lines[-1].units) FROM orders;
SELECT list_transform(lines, l -> l.sku || l.units), list_transform(lines, l -> l), list_filter(lines, l -> l.units > id % 3)[1].sku, lines[1], lines[1:1][1].units FROM orders WHERE id < 40;
SELECT list_transform(lines, l -> list_transform(tags, t -> t || l.sku)) FROM orders WHERE id < 40;
SELECT id FROM orders WHERE lines[2].sku = 's7' AND address.city = 'Lyon' AND len(tags) > 0;
SELECT address IS NULL, address.city IS NULL, count(*) FROM orders GROUP BY ALL;
SELECT a.city, n FROM (SELECT address AS a, count(*) AS n FROM orders GROUP BY 1) WHERE a.floor = 3;
SELECT s.inner_.x FROM (SELECT {inner_: {x: id, y: name}} AS s FROM customers) WHERE s.inner_.y LIKE '%07';
SELECT o.address.city, c.name FROM customers c LEFT JOIN orders o ON o.id = c.id * 100 ORDER BY o.address.floor, c.id LIMIT 80;
SELECT tags FROM orders ORDER BY tags DESC, id LIMIT 5;

-- section: joins
SELECT * FROM customers NATURAL JOIN (SELECT code AS country, vat FROM countries) WHERE id < 9;
SELECT * FROM (SELECT country, count(*) AS a FROM orders GROUP BY 1) FULL JOIN (SELECT code AS country, vat FROM countries) USING (country);
SELECT country, o.country, k.country FROM (SELECT DISTINCT country FROM orders) o RIGHT JOIN (SELECT code AS country FROM countries) k USING (country);
SELECT id, count(*) FROM customers a JOIN customers b USING (id) LEFT JOIN orders USING (id) WHERE id < 9 GROUP BY id;
SELECT a.*, b.* FROM countries a JOIN countries b USING (region);
SELECT count(*) FROM orders o JOIN customers c ON o.country IS NOT DISTINCT FROM nullif(c.country, 'JP') AND c.id < 9;
SELECT count(*) FROM (SELECT DISTINCT score FROM orders) a JOIN orders b USING (score);
SELECT count(*) FROM orders JOIN countries ON price = vat OR weight = vat;
SELECT count(*) FROM orders JOIN customers c ON price = c.id;
SELECT count(*) FROM orders JOIN customers c ON weight = c.id;
SELECT count(*) FROM orders a JOIN orders b ON a.due = b.placed::DATE AND a.id < 100;
SELECT count(*) FROM (SELECT DISTINCT tags FROM orders) a JOIN orders b ON a.tags = b.tags;
SELECT k.code, count(c.id) FROM countries k LEFT JOIN customers c ON c.id BETWEEN k.vat AND k.vat * 2 - 12 GROUP BY 1;
SELECT count(*), count(k.code), count(c.id) FROM countries k FULL OUTER JOIN customers c ON c.country = k.code AND k.vat > 15 AND c.tier = 'gold';
SELECT count(*) FROM countries k FULL JOIN customers c ON c.country = k.code WHERE k.vat > 15;
SELECT count(*) FROM customers c LEFT JOIN orders o ON o.customer = c.id WHERE coalesce(o.weight, 99) > 20;
SELECT count(*) FROM customers c LEFT JOIN orders o ON o.customer = c.id WHERE o.weight > 20;
SELECT count(*) FROM customers c LEFT JOIN orders o ON o.customer = c.id WHERE o.weight IS DISTINCT FROM 3;
SELECT count(*), count(one) FROM customers c LEFT JOIN (SELECT id, 1 AS one FROM orders WHERE gift) o USING (id);
SELECT count(*) FROM customers c LEFT JOIN (SELECT id, coalesce(note, '') AS n FROM orders WHERE gift) o USING (id) WHERE n IS NULL;
SELECT count(*), count(label) FROM customers LEFT JOIN blank USING (id);
SELECT count(*) FROM blank RIGHT JOIN customers ON true;
SELECT count(*) FROM customers LEFT JOIN countries ON false;
SELECT count(*) FROM customers ANTI JOIN blank USING (id);
SELECT name FROM customers c SEMI JOIN orders o ON o.customer = c.id AND o.weight > c.id / 10;
SELECT name FROM customers c ANTI JOIN orders o ON o.customer = c.id AND c.tier = 'gold';
SELECT count(*) FROM orders o ANTI JOIN customers c ON o.customer = c.id AND o.country <> c.country;
SELECT count(*) FROM orders o ANTI JOIN customers c ON o.customer = c.id;
SELECT count(*) FROM countries k, orders o, customers c WHERE o.customer = c.id AND c.country = k.code AND k.region = 'Asia';
SELECT count(*) FROM orders o, customers c WHERE (o.customer = c.id AND c.tier = 'gold' AND o.quantity < 5) OR (o.customer = c.id AND c.tier = 'basic' AND o.gift);
SELECT count(*) FROM orders o JOIN (customers c LEFT JOIN countries k ON k.code = c.country AND k.vat > 10) ON o.customer = c.id WHERE k.code IS NULL;
SELECT count(*) FROM countries a, countries b, countries c WHERE a.vat + b.vat = c.vat;
SELECT count(*) FROM orders o LEFT JOIN customers c ON o.customer = c.id JOIN countries k ON k.code = c.country AND k.vat = 20;
SELECT count(*) FROM (SELECT o.id FROM orders o LEFT JOIN customers c ON o.customer = c.id LIMIT 77);
SELECT o.id, o.tags, c.name, o.address FROM customers c JOIN orders o ON o.customer = c.id WHERE c.id = 300;
SELECT count(*), sum(a.id + b.id) FROM customers a, customers b;
SELECT * FROM customers JOIN countries;
SELECT * FROM customers JOIN countries USING (id);

-- section: windows
SELECT id, percent_rank() OVER w, cume_dist() OVER w, rank() OVER w, ntile(7) OVER (w2 ORDER BY id) FROM customers WINDOW w2 AS (PARTITION BY tier), w AS (PARTITION BY tier ORDER BY year(born));
SELECT id, row_number() OVER (), count(*) OVER (), sum(id) OVER () FROM customers;
SELECT id, last_value(id) OVER (PARTITION BY tier ORDER BY id), last_value(id) OVER (PARTITION BY tier ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING), nth_value(name, 3) OVER (PARTITION BY tier ORDER BY id) FROM customers;
SELECT id, last_value(note IGNORE NULLS) OVER (ORDER BY id), lag(note IGNORE NULLS) OVER (ORDER BY id), lead(note, 2 IGNORE NULLS) OVER (ORDER BY id), first_value(note IGNORE NULLS) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM orders WHERE id < 300;
SELECT id, lag(name, id % 3, tier) OVER w, lag(id, -1) OVER w, lead(id, 0) OVER w, lag(born) OVER w FROM customers WINDOW w AS (ORDER BY id);
SELECT id, lag(tags) OVER (ORDER BY id), first_value(address) OVER (PARTITION BY tags ORDER BY id) FROM orders WHERE id < 200;
SELECT id, sum(price) OVER (ORDER BY placed RANGE BETWEEN INTERVAL 7 DAY PRECEDING AND CURRENT ROW), count(*) OVER (ORDER BY due DESC RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND INTERVAL 2 DAY FOLLOWING) FROM orders;
SELECT id, count(*) OVER (PARTITION BY status ORDER BY weight RANGE BETWEEN 0.5 PRECEDING AND 0.25 FOLLOWING), min(id) OVER (ORDER BY price DESC NULLS FIRST RANGE BETWEEN 1 FOLLOWING AND 3 FOLLOWING) FROM orders;
SELECT id, sum(id) OVER (ORDER BY year(born) GROUPS BETWEEN 1 PRECEDING AND 2 FOLLOWING), count(*) OVER (PARTITION BY tier ORDER BY year(born) GROUPS BETWEEN 3 PRECEDING AND 1 PRECEDING) FROM customers;
SELECT id, sum(id) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW), sum(id) OVER (w RANGE BETWEEN 2 PRECEDING AND 2 FOLLOWING EXCLUDE GROUP), count(*) OVER (w RANGE BETWEEN 2 PRECEDING AND 2 FOLLOWING EXCLUDE TIES) FROM customers WINDOW w AS (PARTITION BY tier ORDER BY year(born));
SELECT id, median(weight) OVER w, stddev(weight) OVER w, count(DISTINCT status) OVER w, string_agg(status, '') OVER w, list(quantity) OVER w, bool_or(gift) OVER w, arg_max(id, big) OVER w FROM orders WHERE id < 400 WINDOW w AS (ORDER BY id ROWS BETWEEN 20 PRECEDING AND CURRENT ROW);
SELECT id, sum(price) FILTER (WHERE gift) OVER w, count(note) OVER w, min(note) OVER w, avg(quantity) OVER w, corr(weight, id) OVER (PARTITION BY status) FROM orders WINDOW w AS (PARTITION BY status ORDER BY id);
SELECT id, sum(id) OVER (ORDER BY id ROWS BETWEEN 5 FOLLOWING AND 2 FOLLOWING), count(*) OVER (ORDER BY id ROWS BETWEEN 600 PRECEDING AND 499 PRECEDING) FROM customers;
SELECT month, total, total - lag(total) OVER (ORDER BY month) AS change, sum(total) OVER (ORDER BY month) FROM (SELECT date_trunc('month', placed) AS month, sum(price) AS total FROM orders GROUP BY 1) ORDER BY month;
SELECT status, country, rank() OVER (PARTITION BY status ORDER BY sum(price) DESC) AS place FROM orders GROUP BY 1, 2 QUALIFY place <= 2 ORDER BY status, place;
SELECT * FROM (SELECT id, tier, row_number() OVER (PARTITION BY tier ORDER BY born, id) AS n FROM customers) WHERE tier = 'gold' AND id > 100 AND n < 30;
SELECT id FROM customers ORDER BY rank() OVER (ORDER BY born), id LIMIT 5;
SELECT DISTINCT tier, max(born) OVER (PARTITION BY tier) FROM customers;
SELECT id, row_number() OVER (ORDER BY id) FROM blank;
SELECT count(*) OVER () FROM countries;
SELECT row_number() FROM customers;
SELECT sum(id) OVER nowhere FROM customers;
SELECT ntile(0) OVER () FROM customers;

-- section: neighbours
SELECT id, age(shipped, placed), age(due, DATE '2030-03-31'), date_sub('month', DATE '2022-01-31', placed), date_sub('year', placed, DATE '2020-02-29'), datesub('hour', shipped, placed), days_in_month(due), date(placed), make_timestamp_ms(id), epoch_us(shipped - placed) FROM orders WHERE id % 7 = 0;
SELECT id, time_bucket(INTERVAL 1 DAY, seen, 'Europe/Berlin'), range(due, due + 3, INTERVAL 1 DAY) FROM orders WHERE id % 31 = 0;
SELECT typeof(price), typeof(tags), fdiv(quantity, 3), fmod(quantity, 3), asinh(weight), acosh(weight + 1), atanh(0.5) FROM orders WHERE id < 50;
SELECT DISTINCT md5(note), url_encode(note), url_decode(url_encode(note) || '%zz+'), regexp_escape(note), bit_length(note), not_like_escape(note, '%$%%', '$') FROM orders;
SELECT DISTINCT json_value(extra, '$.source'), json_value(extra, '$.device'), json_extract_string(extra, ['source', 'visits']) FROM orders;
SELECT DISTINCT list_count(tags), list_first(tags), list_last(tags), list_unique(tags), list_reverse_sort(tags), list_select(tags, [2, 1]), array_pop_back(tags), array_pop_front(tags), array_push_front(tags, 'x'), list_string_agg(tags), list_aggregate(tags, 'string_agg', '|'), list_aggr(tags, 'max') FROM orders;
SELECT DISTINCT list_sort(list_intersect(tags, ['red', 'new'])), list_transform(tags, lambda t, i: t || i), 'red' = ANY (tags), 'red' <> ALL (tags), list_contains(['DE', 'FR'], country), list_bool_or([gift, false]) FROM orders WHERE tags IS NOT NULL;
SELECT id, generate_subscripts(tags, 1), unnest(tags) FROM orders WHERE id < 30;
SELECT id, tag FROM orders LEFT JOIN unnest(tags) t (tag) ON true WHERE id < 30;
SELECT status, max(id, 3), arg_min(id, big, 2), max_by(id, big, 2) FILTER (gift), count(DISTINCT (country, gift)) FROM orders GROUP BY 1;
SELECT id, first(name ORDER BY born, id) OVER (PARTITION BY tier) FROM customers;
SELECT id FROM orders WHERE (country, status) IN (('DE', 'paid'), ('US', 'open')) AND (quantity, id) > (30, 2000);
SELECT id FROM orders WHERE (customer, price) IN (SELECT customer, max(price) FROM orders GROUP BY 1);
SELECT country IS DISTINCT FROM 'DE', country IS NOT DISTINCT FROM NULL, score IS NOT DISTINCT FROM 'nan'::DOUBLE, count(*) FROM orders GROUP BY ALL;
SELECT * FROM generate_series((SELECT min(due) FROM orders), (SELECT max(due) FROM orders), INTERVAL 1 MONTH);
SELECT * FROM generate_series(DATE '2024-01-31', DATE '2023-01-01', INTERVAL '-1 month');
SELECT * FROM range((SELECT max(vat) FROM countries));
SELECT * FROM ((SELECT 1 AS a) x JOIN (SELECT 1 AS a) y USING (a));
SELECT ((SELECT 1) UNION (SELECT 1)), ((SELECT 1) + 1), 1 IN ((SELECT id FROM customers));
SELECT * EXCLUDE ('born', 'name') FROM customers WHERE id < 3;

-- section: constants
SELECT id, sum(id) OVER (ORDER BY id ROWS json_array_length('[1, 2]') PRECEDING) FROM customers ORDER BY id LIMIT length(md5('a'));
SELECT strftime(born, '{"f": "%Y"}' ->> 'f'), string_agg(name, chr(59) ORDER BY id), quantile_disc(id, ('[0.5]' ->> 0)::DOUBLE) FROM customers GROUP BY 1;

-- section: edges
SELECT x, try_cast(x AS TIME) FROM unnest(['10:00:00+02', '10:00:00.5-02:30', '1:2:3 +0230', '10:00:00Z', '10:00:00 UTC', '10:00+02', '25:00:00+02']) t (x);
SELECT status, quantile_disc(tags, 0.9), quantile_disc([quantity, id], [0.1, 0.5]), median([id]), median({a: quantity, b: id}), mode([quantity // 45]), mode({a: quantity > 3}), entropy(tags) FROM orders GROUP BY 1;
SELECT status, median(to_days(quantity) - to_hours(id::INTEGER)), median(to_months(id::INTEGER % 4 - 1)) FROM orders WHERE id < 41 GROUP BY 1;
SELECT median([id]), mode([id]), quantile_disc([id], [0.5]), mad(price), mad(placed) FROM orders WHERE id < 0;
SELECT id, max(quantity, 2) OVER w, min(note, 3) OVER w, arg_min(id, big, 2) OVER w, arg_max(id, big, 2) FILTER (gift) OVER w, median([id]) OVER w, mad(price) OVER w FROM orders WHERE id < 200 WINDOW w AS (PARTITION BY status ORDER BY id ROWS 4 PRECEDING);
SELECT max(id, 0) FROM orders;
SELECT max(id, -1) FROM orders;
SELECT arg_min(id, big, NULL) FROM orders;
SELECT customer, mad(price), mad(-price), mad(price::DECIMAL(38, 20)), mad(quantity), mad(weight) FROM orders GROUP BY 1;
SELECT customer, mad(placed), mad(due), mad(seen), mad(shipped::TIME), mad(placed + to_microseconds(id)) FROM orders GROUP BY 1;

-- section: text as bytes
SELECT i, lower('Az' || chr(i::INTEGER) || '@[`{'), upper(chr(i::INTEGER) || 'aZ') FROM range(1, 9500) t (i) WHERE i NOT IN (411, 612, 7305, 7306);
WITH t AS (SELECT unnest(['', 'a', 'aaa', 'é😀例,é', ' ' || chr(160) || 'a b  ', repeat('long, é', 40), NULL]) AS s) SELECT s, n, left(s, n), right(s, n), s[n], s[n:-2], s[2:n], substring(s, n), substring(s, n, 2), substring(s, 2, n), lpad(s, n::INTEGER, 'é😀'), rpad(s, n::INTEGER * 3, 'xé'), split_part(s, '', n), split_part(s, 'aa', n), split_part(s, 'é', n) FROM t, range(-7, 8) r (n);
WITH t AS (SELECT unnest(['', 'a', 'aa', 'aaa', 'é', 'è', 'é😀例,é', ' ' || chr(160) || 'a b  ', repeat('long, é', 40), NULL]) AS s) SELECT a.s, b.s, contains(a.s, b.s), starts_with(a.s, b.s), ends_with(a.s, b.s), strpos(a.s, b.s), replace(a.s, b.s, '→'), string_split(a.s, b.s), trim(a.s), trim(a.s, b.s), ltrim(a.s, b.s), rtrim(a.s, b.s), a.s || b.s, concat_ws(a.s, b.s, NULL, a.s) FROM t a, t b;
SELECT x, try_cast(x AS TINYINT), try_cast(x AS UINTEGER), try_cast(x AS BIGINT)::TEXT, try_cast(x AS DECIMAL(4, 2))::TEXT, try_cast(x AS DECIMAL(3, 3))::TEXT, try_cast(x AS DECIMAL(38, 20))::TEXT FROM unnest(['', '0', '-0', '007', '127', '128', '-128', '-129', '.5', '-.55', '5.', '.', '1.2.3', '1..2', '--1', '99.99', '99.995', '100', '0.999', '1e1', ' 1', '1x', '1000000000', '9007199254740993', '-9223372036854775807', '9223372036854775808', NULL]) t (x);
SELECT x, try_cast(x AS DATE)::TEXT, try_cast(x AS TIMESTAMP)::TEXT, try_cast(x AS TIMESTAMPTZ)::TEXT FROM unnest(['2024-02-29', '2023-02-29', '2024-13-01', '2o24-01-01', '0001-01-01', '9999-12-31 23:59:59.999999', '1969-12-31 23:59:59.5', '2024-01-31T12:00:00Z', '2024-01-31 12:00:00.120', '2024-01-31 12:00:00.1234561', '2024-01-31 12:00:00+02', '2024-01-31 12:00', '2024-01-31 24:00:00', '12024-01-31', '', NULL]) t (x);
SELECT try_cast(x AS TIMESTAMP), try_cast(x AS TIMESTAMP_NS)::TEXT FROM unnest(['2024-01-31 12:60:00', '2024-01-31 25:00:00', '2024-01-31 12:00:61', '2024-01-31 12:00:00.1.2', '2024-01-31 12:00:00.123456001', '1970-01-02 00:00:00.000000001']) t (x);
SELECT (DATE '0001-01-01' - 400)::TEXT, [TIME '01:02:03.040', NULL]::TEXT, {d: DATE '2024-01-02', p: -0.50, i: INTERVAL '-1 day -100 hours'}::TEXT;
SELECT id, list_min(tags), list_max(tags), list_max([score, NULL, weight]), list_min([score, weight]), list_max([big, NULL]), list_min([[quantity], [id, 1]]), list_max([NULL]), list_min([gift, true]) FROM orders;

-- section: mosaic
SELECT min("weight") AS "min", max("weight") AS "max", count(*) FILTER (WHERE ("weight" IS NULL)) AS "nulls", count(DISTINCT "status") AS "distinct" FROM "orders" AS "source";
DESC SELECT "weight" AS "column" FROM "orders" AS "source";
SELECT (0 + (2 * floor((("weight" - 0) / 2::DOUBLE)))) AS "x1", (0 + (2 * (1 + floor((("weight" - 0) / 2::DOUBLE))))) AS "x2", count(*) AS "y" FROM "orders" AS "source" WHERE ("price" BETWEEN 10.123456789012345 AND 300.00000000000006) GROUP BY "x1", "x2";
SELECT time_bucket(INTERVAL 1 month, "placed") AS "x1", (time_bucket(INTERVAL 1 month, "placed") + INTERVAL 1 month) AS "x2", count(*) AS "y" FROM "orders" WHERE ("placed" BETWEEN epoch_ms(1680000000000) AND epoch_ms(1700000000123)) GROUP BY "x1", "x2";
SELECT floor((0.000000012::DOUBLE * (epoch_ms("placed") - 1672531200000::DOUBLE)))::INTEGER AS "active0", count(*) AS "pre_1" FROM "orders" GROUP BY "active0";
WITH "input" AS (SELECT "placed" AS "x", "weight" AS "y" FROM "orders") SELECT DISTINCT UNNEST([min("x"), arg_min("x", "y"), max("x")]) AS "x", UNNEST([min("y"), max("y"), max("y")]) AS "y" FROM "input" WHERE "y" > 20 GROUP BY floor(epoch_ms("x") / 1e8)::INTEGER ORDER BY "x", "y";
SELECT "index", sum("w") AS "density" FROM ((SELECT floor("weight")::INTEGER AS "index", (floor("weight") + 1 - "weight") AS "w" FROM "orders") UNION ALL (SELECT (floor("weight") + 1)::INTEGER AS "index", ("weight" - floor("weight")) AS "w" FROM "orders")) GROUP BY "index" HAVING ("density" != 0);
SELECT DISTINCT "status" AS "value" FROM "orders" ORDER BY "status";
SELECT "id", "note" FROM "orders" WHERE ("status" IS NOT DISTINCT FROM 'paid') AND ("country" IN ('DE', 'FR')) AND contains(lower("note"), lower('GIFT')) AND TRUE ORDER BY "price" DESC, "id" LIMIT 100 OFFSET 0;
SELECT make_date(2012, month("due"), 1) AS "x", avg("weight") OVER (ORDER BY "id" ROWS BETWEEN 7 PRECEDING AND 7 FOLLOWING) AS "y" FROM "orders" WHERE "id" < 99;
SELECT (sum(("a" * "n")) / sum("n")) AS "y", coalesce(sum("n"), 0) AS "c" FROM (SELECT "status", avg("weight") AS "a", count("weight") AS "n" FROM "orders" GROUP BY "status");
SELECT sum((("weight" - (SELECT avg("weight") FROM "orders")) ** 2)) AS "rss" FROM "orders" GROUP BY "status";
(SELECT 1 AS "a", 'x' AS "b", DATE '2024-1-5' AS "c") UNION ALL (SELECT 2.5 AS "a", NULL AS "b", DATE '2024-12-25' AS "c");
WITH pairs AS (SELECT id AS x0, lead(id) OVER sw - id AS dx FROM customers WINDOW sw AS (PARTITION BY tier ORDER BY id ASC) QUALIFY dx IS NOT NULL), indices AS (SELECT UNNEST(range((SELECT greatest(max(abs(dx)), 1) FROM pairs))) AS i) SELECT count(*), sum(x0 + i) FROM pairs, indices WHERE i < abs(dx);
SELECT 'NaN'::DOUBLE, 'Infinity'::DOUBLE, ((sign("quantity") * ln(1 + abs("quantity"))))::FLOAT, log("id" + 1) FROM "orders" WHERE "id" < 9;

-- section: refusals
-- refuse: UNSUPPORTED
SELECT id FROM customers c WHERE EXISTS (SELECT 1 FROM orders WHERE customer = c.id);
-- refuse: UNSUPPORTED
SELECT (SELECT count(*) FROM orders WHERE note = name) FROM customers;
-- refuse: UNSUPPORTED
SELECT * FROM customers c, (SELECT * FROM orders WHERE customer = c.id);
-- refuse: UNSUPPORTED
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 5) FROM t;
-- refuse: UNSUPPORTED
PIVOT orders ON status USING sum(price);
-- refuse: UNSUPPORTED
SELECT * FROM orders UNPIVOT (v FOR k IN (price, weight));
-- refuse: UNSUPPORTED
SELECT * FROM orders ASOF JOIN customers USING (id);
-- refuse: UNSUPPORTED
INSERT INTO orders VALUES (1);
-- refuse: UNSUPPORTED
WITH t AS (SELECT 1) UPDATE orders SET id = 1;
-- refuse: UNSUPPORTED
COPY orders TO 'x.csv';
-- refuse: UNSUPPORTED
CREATE TABLE t AS SELECT 1;
-- refuse: UNSUPPORTED
SELECT name FROM customers ORDER BY name COLLATE NOCASE;
-- refuse: UNSUPPORTED
SELECT * FROM customers LIMIT 10%;
-- refuse: UNSUPPORTED
SELECT jaro_winkler_similarity(name, 'a') FROM customers;
-- refuse: UNSUPPORTED
SELECT * FROM customers WHERE id > ALL (SELECT vat FROM countries);
-- refuse: INVALID_QUERY
SELECT lenght(name) FROM customers;
-- refuse: ACCESS_DENIED
SELECT * FROM read_csv('/etc/hostname');
-- refuse: ACCESS_DENIED
SELECT (SELECT count(*) FROM "other.parquet");
-- refuse: ACCESS_DENIED
DESCRIBE FROM iceberg_scan('tables/events');

-- section: last digits
SELECT i // 3 AS g, quantile_cont(((i % 3 - 1) * 2.5)::DECIMAL(9, 3), 0.3), quantile_cont(DATE '2000-01-01' + (i % 3 * 9000)::INTEGER, 0.3) FROM range(3000) r (i) GROUP BY g;
SELECT epoch(v), epoch_ms(v), epoch_us(v) FROM (VALUES (INTERVAL '14 months 3 days 04:05:06.789'), (INTERVAL '-25 months'), (INTERVAL 1 DAY)) t (v);
SELECT fsum(quantity), kahan_sum(quantity * 0.01) FROM orders;

-- section: rows that repeat, and filtered ranks
SELECT quantity, country FROM orders WHERE id % 2 = 0 EXCEPT ALL SELECT quantity, country FROM orders WHERE id % 3 = 0;
SELECT quantity, country FROM orders WHERE id % 2 = 0 INTERSECT ALL SELECT quantity, country FROM orders WHERE id % 3 = 0;
SELECT count(*) FROM (SELECT 1 FROM range(17000000) EXCEPT ALL SELECT 1 FROM range(7));
SELECT * FROM (SELECT [quantity] AS l FROM orders INTERSECT ALL SELECT [quantity] FROM orders WHERE id < 0) WHERE l[1] > 2;
SELECT id, status FROM orders QUALIFY row_number() OVER (PARTITION BY country ORDER BY id DESC) <= 3;
SELECT id, status FROM orders QUALIFY rank() OVER (ORDER BY id) > 1000000;
SELECT * FROM (SELECT id, status, lag(quantity) OVER w AS before, rank() OVER w AS r FROM orders WINDOW w AS (PARTITION BY country ORDER BY id)) WHERE r < 40 AND before IS NOT NULL AND before > 2 AND id % 2 = 0;
SELECT count(*), sum(i) FROM (SELECT i FROM range(200000) r (i) QUALIFY row_number() OVER (ORDER BY i DESC) IN (2, 150000));
SELECT id // 4 AS g, median((id * id % 101 - 50) * 0.25), quantile_cont(id * 0.25, [0.9, 0.25]), quantile_disc(status, [0.7, 0.1]) FROM orders GROUP BY g;
