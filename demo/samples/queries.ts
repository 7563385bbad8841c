import { FIRST_ORDER_ID, ORDER_COUNT, READING_COUNT, RIDE_COUNT } from './catalog.ts'

/** Every value is a hash of its row number, so the samples are the same on every machine and with any thread count. */
export const SETUP = `
  SET TimeZone = 'UTC';
  CREATE MACRO roll(i, salt) AS (hash(i * 64 + salt) % 1000000) / 1e6;
  CREATE MACRO pick(options, x) AS options[1 + floor(x * len(options))::INT];
  CREATE VIEW orders AS
  SELECT
    ${FIRST_ORDER_ID} + i AS order_id,
    make_timestamp(1735689600000000 + i * 63072000 + (roll(i, 1) * 63000)::BIGINT * 1000)::TIMESTAMPTZ AS placed_at,
    pick(['Amara', 'Björn', 'Chloé', 'Dmitri', 'Elif', 'Farah', 'Giulia', 'Hiro', 'Inés', 'Jonas', 'Kofi', 'Lena',
          'Mateo', 'Noor', 'Oskar', 'Priya', 'Ravi', 'Sofia', 'Tomás', 'Yuna', 'Zoë'], roll(i, 2)) || ' ' ||
    pick(['Adeyemi', 'Berg', 'Costa', 'Dubois', 'Eriksen', 'Fischer', 'García', 'Haddad', 'Ito', 'Jansen', 'Kim',
          'Lindqvist', 'Moreau', 'Novák', 'Okafor', 'Patel', 'Rossi', 'Silva', 'Weber', 'Yılmaz'], roll(i, 3)) AS customer,
    pick(['DE', 'US', 'FR', 'GB', 'NL', 'ES', 'JP', 'BR', 'SE', 'PL'], place) AS country,
    CASE WHEN roll(i, 5) < 0.86 THEN 'delivered' WHEN roll(i, 5) < 0.95 THEN 'returned' ELSE 'cancelled' END AS status,
    (item_count * (6 + 70 * roll(i, 6) * roll(i, 7)) / (1.02 - roll(i, 8) ** 8))::DECIMAL(10, 2) AS total,
    CASE WHEN roll(i, 9) < 0.3 THEN pick(['WELCOME10', 'FREESHIP', 'FRIEND15', 'LOYAL20'], roll(i, 10)) END AS coupon,
    [pick(['mug', 'kettle', 'notebook', 'lamp', 'teapot', 'apron', 'candle', 'blanket', 'vase', 'tray', 'clock', 'rug'],
          roll(i, 20 + n)) FOR n IN range(item_count)] AS items,
    {
      city: pick(['Berlin', 'Hamburg', 'Chicago', 'Seattle', 'Paris', 'Lyon', 'London', 'Leeds', 'Utrecht', 'Delft',
                  'Madrid', 'Málaga', 'Osaka', 'Kyoto', 'São Paulo', 'Recife', 'Malmö', 'Umeå', 'Kraków', 'Łódź'], place),
      express: roll(i, 11) < 0.2
    } AS shipping,
    CASE WHEN roll(i, 12) < 0.55 THEN (5 - floor(5 * roll(i, 13) ** 3))::TINYINT END AS rating,
    CASE WHEN roll(i, 5) < 0.95 THEN md5(i::VARCHAR) END AS payment_ref
  FROM (SELECT i, roll(i, 4) ** 1.6 AS place, 1 + floor(4 * roll(i, 15) ** 2)::INT AS item_count FROM range(${ORDER_COUNT}) t(i))`

export const READINGS = `
  SELECT i AS reading, make_timestamp(1735689600000000 + i * 1000000) AS taken_at,
    (180 + (i // 600) % 144 // 3)::INT * 0.1::DECIMAL(2, 1) AS celsius
  FROM range(${READING_COUNT}) t(i)`

/** Half a year, with longer rides at night, more of them as the week goes on, and better tips in some zones. */
export const RIDES = `
  SELECT make_timestamp((1735689600 + 60 * floor(minutes)::BIGINT) * 1000000) AS pickup,
    pick(['Old Town', 'Station', 'Harbour', 'University', 'Market', 'Airport', 'Riverside', 'Hills'], place) AS zone,
    km::DECIMAL(3, 1) AS km, (round(2 * (3.5 + 1.8 * km) + 4 * roll(i, 3)) / 2)::DECIMAL(5, 2) AS fare,
    CASE WHEN roll(i, 4) < 0.35 + 0.4 * place THEN 1 + floor(roll(i, 5) * (2 + km / 3)) ELSE 0 END::DECIMAL(4, 2) AS tip
  FROM (
    SELECT *, (0.6 + (2.6 + 3 * place) * -ln(1 - roll(i, 1) * roll(i, 6) ** 0.2)) * (1.2 + 0.3 * cos(minutes / 229.183 - 0.8)) AS km
    FROM (SELECT i, roll(i, 2) ** 1.5 AS place, even - 250 * sin(even / 1604.28) + 9000 * sin(even * pi() / 262080) AS minutes
      FROM (SELECT i, i * 262080 / ${RIDE_COUNT} AS even FROM range(${RIDE_COUNT}) t(i))))`

export const CSV_ORDERS = 'SELECT * EXCLUDE (items, shipping, payment_ref), shipping.city FROM first_orders'

export const LOG_LINES = `
  SELECT format('203.0.113.{} - - [{} +0000] "GET /shop/{} HTTP/1.1" {} {} "-" "Mozilla/5.0"',
    hash(customer) % 254 + 1, strftime(placed_at::TIMESTAMP, '%d/%b/%Y:%H:%M:%S'), items[1],
    CASE status WHEN 'delivered' THEN 200 WHEN 'returned' THEN 304 ELSE 404 END, (total * 100)::INT)
  FROM first_orders`
