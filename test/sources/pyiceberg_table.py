"""Writes shop.events through a REST catalog, whose properties are the argument, and prints what pyiceberg reads back."""
import datetime
import json
import sys

import pyarrow as pa
from pyiceberg import transforms
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.types import StringType


def transform_by_value(self, source):
    """pyiceberg transforms whole columns only with pyiceberg-core, which conda-forge lacks."""
    one = self.transform(source)
    return lambda column: pa.array([one(value) for value in column.to_pylist()], pa.int32())


transforms.BucketTransform.pyarrow_transform = transform_by_value
transforms.MonthTransform.pyarrow_transform = transform_by_value


def rows(ids, **more):
    start = datetime.datetime(1969, 11, 20)
    return pa.table({
        'id': pa.array(ids, pa.int64()),
        'ts': pa.array([None if id % 17 == 0 else start + datetime.timedelta(days=id) for id in ids], pa.timestamp('us')),
        **{name: [f'{prefix} {id % 5}' for id in ids] for name, prefix in more.items()},
    })


catalog = RestCatalog('lake', **json.loads(sys.argv[1]))
catalog.create_namespace('shop')
first = rows(range(40), name='é')
table = catalog.create_table('shop.events', first.schema)
table.append(first)

table.transaction().set_properties({'write.avro.compression-codec': 'zstd'}).commit_transaction()
with table.update_schema() as schema:
    schema.rename_column('name', 'label').add_column('note', StringType())
with table.update_spec() as spec:
    spec.add_field('ts', transforms.MonthTransform()).add_field('id', transforms.BucketTransform(3))
table.append(rows(range(40, 100), label='😀', note='late'))
table.delete('id >= 35 and id < 45')


def read(**options):
    scan = table.scan(**options)
    found = scan.to_arrow().sort_by('id')
    return {'rows': found.drop_columns('ts').to_pylist(), 'files': len(list(scan.plan_files()))}


FILTERS = ['id = 77', "ts >= '1970-02-01T00:00:00'", 'ts IS NULL', "label = 'é 3'", 'id IN (3, 50, 99)']
print(json.dumps({
    'versions': [{'version': str(entry.snapshot_id), **read(snapshot_id=entry.snapshot_id)} for entry in table.history()],
    'filters': [{'text': text, **read(row_filter=text)} for text in FILTERS],
}))
