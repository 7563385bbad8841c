"""Seeded random tables for random-layouts.slow.test.js.

make FOLDER SEED COUNT   writes N.arrow, and N.parquet as pyarrow would, and prints what to do with each
check FOLDER             prints every way in which pyarrow or DuckDB finds N.ours to differ from them
"""

import decimal, json, math, random, struct, sys

import duckdb, pyarrow as pa, pyarrow.compute as pc, pyarrow.parquet as pq

decimal.getcontext().prec = 80


def integers(low, high):
    return lambda: random.choice([low, high, 0, random.randint(low, high), random.randint(max(low, -300), min(high, 300))])


def sized(bits, signed=True):
    return integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else integers(0, 2**bits - 1)


def floats(code):
    special = [0.0, -0.0, math.nan, math.inf, -math.inf]
    exact = lambda value: struct.unpack(code, struct.pack(code, value))[0]
    return lambda: random.choice(special) if random.random() < 0.1 else exact(random.uniform(-1000, 1000))


def decimals(precision, scale):
    digits = integers(1 - 10**precision, 10**precision - 1)
    kind = pa.decimal256 if precision > 38 else pa.decimal128
    return kind(precision, scale), lambda: decimal.Decimal(digits()).scaleb(-scale)


def text():
    start = random.choice(['', '', 'x' * 63, '\x7f' * 70, 'é' * 31, '\U0010ffff' * 17])
    return start + ''.join(random.choices('ab\0 é\ud7ff😀', k=random.randrange(6)))


LEAVES = [
    *[(getattr(pa, f'{u}int{bits}')(), sized(bits, not u)) for u in ['', 'u'] for bits in [8, 16, 32, 64]],
    *[decimals(*size) for size in [(1, 0), (9, 9), (10, 2), (18, 0), (19, 4), (28, 1), (38, 10), (50, 3)]],
    (pa.null(), lambda: None),
    (pa.bool_(), lambda: random.random() < 0.5),
    (pa.float16(), floats('e')),
    (pa.float32(), floats('f')),
    (pa.float64(), floats('d')),
    (pa.string(), text),
    (pa.binary(), lambda: random.choice([b'', b'\xff' * 70]) + random.randbytes(random.randrange(5))),
    (pa.binary(3), lambda: random.randbytes(3)),
    (pa.binary(70), lambda: random.randbytes(70)),
    (pa.date32(), integers(-700_000, 2_900_000)),
    (pa.time32('ms'), integers(0, 86_399_999)),
    (pa.time64('us'), integers(0, 86_399_999_999)),
    (pa.time64('ns'), integers(0, 86_399_999_999_999)),
    (pa.timestamp('ms'), sized(45)),
    (pa.timestamp('us', 'UTC'), sized(55)),
    (pa.timestamp('ns'), sized(62)),
    (pa.duration('us'), sized(64)),
]
UNFILTERED = [pa.bool_(), pa.float16(), pa.decimal256(50, 3)]


def with_repeats(make):
    """All different, of a few or many values, or in runs: each leads to another encoding."""
    pattern, last = random.choice(['fresh', 'runs', 1, 2, 17, 300]), [make()]
    if pattern == 'fresh':
        return make
    if pattern != 'runs':
        pool = [make() for _ in range(pattern)]
        return lambda: random.choice(pool)

    def run():
        if random.random() < 0.04:
            last[0] = make()
        return last[0]

    return run


def make_field(name, leaf, depth):
    """A field around that leaf, and the maker of its values."""
    kind = random.choice(['list', 'struct', 'map', 'pair']) if depth > 0 else 'leaf'
    type, make = leaf[0], with_repeats(leaf[1])
    if kind != 'leaf':
        inner, item = make_field({'map': 'value', 'struct': 'a'}.get(kind, 'element'), leaf, depth - 1)
        count = lambda: random.choice([0, 1, 1, 2, 4])
    if kind == 'list':
        type, make = pa.list_(inner), lambda: [item() for _ in range(count())]
    elif kind == 'map':
        type, make = pa.map_(pa.string(), inner), lambda: [(str(key), item()) for key in range(count())]
    elif kind == 'pair' and name.startswith('c'):
        # pyarrow cannot read a fixed list that is null, or that lies in something null.
        return pa.field(name, pa.list_(inner, 2)), lambda: [item(), item()]
    elif kind != 'leaf':
        other, second = make_field('b', random.choice(LEAVES), 0)
        type, make = pa.struct([inner, other]), lambda: {inner.name: item(), 'b': second()}
    nulls = random.choice([None, 0, 0.01, 0.5, 0.99, 1, 'runs']) if type != pa.null() else 1
    coin = lambda: random.random() < 0.5
    is_null = with_repeats(coin) if nulls == 'runs' else lambda: random.random() < (nulls or 0)
    return pa.field(name, type, nullable=nulls is not None), lambda: None if is_null() else make()


def make(folder, seed, count):
    cases = []
    for case in range(int(count)):
        random.seed(f'{seed} {case}')
        rows = [1, 9, 130, 1100, 4500, 1100, 64, 21_000][case % 8]
        leaves = random.sample(LEAVES, 5 if rows > 5000 else 12)
        depths = [0, 0, 1] if rows > 5000 else [0, 0, 1, 2, 3]
        made = [make_field(f'c{at}', leaf, random.choice(depths)) for at, leaf in enumerate(leaves)]
        schema = pa.schema([pa.field('id', pa.int32()), *[field.with_nullable(True) for field, _ in made]])
        columns = [pa.array([value() for _ in range(rows)], field.type) for field, value in made]
        table = pa.table([pa.array(range(rows), pa.int32()), *columns], schema=schema)
        pq.write_table(table, f'{folder}/{case}.parquet', row_group_size=random.choice([700, 100_000]))
        with pa.ipc.new_file(f'{folder}/{case}.arrow', schema) as writer:
            writer.write_table(table, max_chunksize=random.choice([333, 100_000]))
        flat = [field.name for field, _ in made if field.type.num_fields == 0 and field.type != pa.null()]
        layout = {
            'compression': random.choice(['none', 'snappy', 'zstd', 'gzip']),
            'pageBytes': random.choice([1 + rows // 20, rows * 2, 65_536]),
            'rowGroupRows': random.choice([1 + rows // 5, rows, 1_000_000]),
            'bloomFilters': [name for name in flat if schema.field(name).type not in UNFILTERED],
            'sortBy': [{'column': name, 'direction': random.choice(['asc', 'desc'])} for name in flat[: random.choice([0, 0, 1, 2])]],
        }
        cases.append({'source': f'{case}.{random.choice(["arrow", "parquet"])}', 'layout': layout, 'flat': flat})
    print(json.dumps(cases))


def as_bits(type):
    """The type with integers for floats, which tell −0 from 0 and find NaN equal to itself."""
    if pa.types.is_floating(type):
        return getattr(pa, f'int{type.bit_width}')()
    inner = [type.field(at).with_type(as_bits(type.field(at).type)) for at in range(type.num_fields)]
    if pa.types.is_struct(type):
        return pa.struct(inner)
    if pa.types.is_fixed_size_list(type):
        return pa.list_(inner[0], type.list_size)
    return pa.list_(inner[0]) if inner else type


def widen(column):
    return column.cast(pa.float32()) if column.type == pa.float16() else column


def list_faults(folder, case, layout):
    ours, theirs = f'{folder}/{case}.ours', f'{folder}/{case}.parquet'
    source, file = pa.ipc.open_file(f'{folder}/{case}.arrow').read_all(), pq.ParquetFile(ours)
    keys = [(key['column'], f'{key["direction"]}ending') for key in layout['sortBy']]
    if keys:
        source = source.take(pc.sort_indices(pa.table({name: widen(source[name]) for name, _ in keys}), keys))
    table = file.read()
    for field in source.schema:
        got, wanted = (each[field.name].combine_chunks() for each in (table, source))
        if got.type != wanted.type or not got.view(as_bits(got.type)).equals(wanted.view(as_bits(got.type))):
            yield f'pyarrow reads other values of {field}'

    for group in range(file.num_row_groups):
        rows, metadata = file.read_row_group(group), file.metadata.row_group(group)
        for chunk in map(metadata.column, range(metadata.num_columns)):
            name, stated = chunk.path_in_schema, chunk.statistics
            if '.' in name or not stated:
                continue
            column = widen(rows[name])
            if stated.null_count != column.null_count:
                yield f'the null count of {name} is {stated.null_count}'
            if not stated.has_min_max or rows[name].type == pa.float16():
                continue
            if pa.types.is_temporal(column.type):
                column, bounds = column.cast(f'int{column.type.bit_width}'), (stated.min_raw, stated.max_raw)
            else:
                bounds = stated.min, stated.max
            true = pc.min_max(column).as_py()
            if not (bounds[0] <= true['min'] and bounds[1] >= true['max']):
                yield f'the bounds of {name} are {bounds}'

    query = lambda sql: duckdb.sql(sql).fetchall()
    list_rows = lambda path: query(f"SELECT md5(t::TEXT) FROM read_parquet('{path}') t ORDER BY id")
    if list_rows(ours) != list_rows(theirs):
        yield 'DuckDB reads other values'
    # DuckDB prunes by statistics and bloom filters. Before 2.0 it hashes a BLOB's escaped text, whoever wrote the file.
    for name, type, *_ in query(f"DESCRIBE FROM read_parquet('{theirs}')"):
        found = query(f"SELECT any_value({name})::TEXT FROM '{theirs}' WHERE id >= {len(source) // 2}")[0][0]
        if name not in layout['bloomFilters'] or type == 'BLOB' or found is None or '\0' in found or found == 'nan':
            continue
        literal = found.replace("'", "''")
        counts = [query(f"SELECT count(*) FROM read_parquet('{path}') WHERE {name} = '{literal}'::{type}") for path in (ours, theirs)]
        if counts[0] != counts[1]:
            yield f'DuckDB finds {counts} rows where {name} {type} = {found}'


def check(folder):
    for case, each in enumerate(json.load(open(f'{folder}/cases.json'))):
        for fault in list_faults(folder, case, each['layout']):
            print(f'{case}: {fault}')


{'make': make, 'check': check}[sys.argv[1]](*sys.argv[2:])
