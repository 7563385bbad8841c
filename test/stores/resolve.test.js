import { openStore } from 'parquet-fetch/store'
import { describe, expect, test } from 'vitest'
import { memoryStore } from '../../src/stores/memory.ts'
import { matchesPrefix } from '../../src/stores/prefix.ts'
import { createResolver } from '../../src/stores/resolve.ts'
import { bucketAddress } from '../../src/stores/s3/address.ts'
import { objectAddress } from '../../src/stores/s3/client.ts'
import { outcome, put } from './bytes.js'

const coded = (code) => expect.objectContaining({ code })

describe('prefixes', () => {
  test.each([
    ['https://a.test/data/x', 'https://a.test/data'],
    ['https://A.test:443/data/x?sig=../..', 'https://a.test/data/'],
    ['https://a.test/other/../data/x', 'https://a.test/data/'],
    ['https://a.test/%64ata/refs%2Fconvert/x', 'https://a.test/data/'],
    ['https://a.test/my%20data/100%/x', 'https://a.test/my data/'],
    ['https://a.test/x', 'https://a.test'],
    ['s3://logs/2024/x', 's3://logs/2024'],
    ['s3://logs/x', 's3://'],
    ['file:///my%20data/x', 'file:///my data/'],
  ])('%s is inside %s', (url, prefix) => expect(matchesPrefix(url, prefix)).toBe(true))

  test.each([
    'http://a.test/data/x',
    'https://a.test:8443/data/x',
    'https://a.test.b.test/data/x',
    'https://a.test@b.test/data/x',
    'https://a.test/data-private/x',
    'https://a.test/data/../x',
    'https://a.test/data/%2e%2E/x',
    'https://a.test/data/..%2fx',
    'https://a.test/data/%2f..%2fx',
    'https://a.test/data/..%5cx',
    'https://a.test/data/%252e%252e%252fx',
    'https://a.test/data/..;/x',
    'https://a.test/data%2fx',
    'data/x',
  ])('%s is outside', (url) => expect(matchesPrefix(url, 'https://a.test/data/')).toBe(false))

  test.each([
    ['s3://logs-private/x', 's3://logs'],
    ['s3://logs/a/../b', 's3://logs/a/'],
    ['file:///a/%2e%2e/b', 'file:///a/'],
    ['file:///a/.\t./b', 'file:///a/'],
    ['https://a.test/', 'https://'],
    ['https://a.test/', ''],
  ])('%j is outside %j', (url, prefix) => expect(matchesPrefix(url, prefix)).toBe(false))
})

describe('the resolver', () => {
  test('takes the longest prefix, in any order, and keeps each store', () => {
    const retries = (count) => ({ io: { retries: count } })
    const resolve = createResolver({ stores: { 's3://': retries(1), 's3://a/b/': retries(3), 's3://a': retries(2) } })
    expect(['s3://z/x', 's3://a/bb', 's3://a/b/x'].map((url) => resolve(url).io().retries)).toEqual([1, 2, 3])
    expect(resolve('s3://a/1')).toBe(resolve('s3://a/2'))
  })

  test.each(['file:///x', 'opfs://a/x', 'r2://a/x', 'ftp://a/x', 'constructor://x', 'x'])(
    '%s is unsupported',
    (url) => {
      expect(() => createResolver({})(url)).toThrow(coded('UNSUPPORTED'))
    },
  )

  test('refuses what is no prefix or no store', () => {
    for (const stores of [{ logs: {} }, { 's3://a/': null }, { 's3://a/': openStore('memory://a/') }]) {
      expect(() => createResolver({ stores })).toThrow(coded('INVALID_QUERY'))
    }
  })

  test('mounts a Store under another prefix, without a way out of it', async () => {
    await put(await openStore('memory://mounted/'), 'secret', 'x')
    const store = await openStore('memory://mounted/inner')
    await put(store, 'd/a', 'abc')
    const mounted = createResolver({ stores: { 'lake://data/': store }, schemes: { memory: memoryStore() } })(
      'lake://data/d/a',
    )
    const files = []
    for await (const file of mounted.list('lake://data/')) files.push(file)
    expect(files).toMatchObject([{ url: 'lake://data/d/a', size: 3 }])
    expect(await outcome(mounted.stat('lake://data/../data/../secret'))).toBe('ACCESS_DENIED')
  })
})

describe('S3 addresses', () => {
  test.each([
    ['s3://b/a b+é%', {}, 'https://b.s3.us-east-1.amazonaws.com/a%20b%2B%C3%A9%25'],
    ['s3://b.c/k', { region: 'eu-west-1' }, 'https://s3.eu-west-1.amazonaws.com/b.c/k'],
    ['s3://b/k', { region: 'cn-north-1' }, 'https://b.s3.cn-north-1.amazonaws.com.cn/k'],
    ['s3://b/k?#', { endpoint: 'https://s.test/base/' }, 'https://s.test/base/b/k%3F%23'],
    ['s3://b/k', { endpoint: 'https://{bucket}.s.test' }, 'https://b.s.test/k'],
  ])('%s with %j', (url, options, address) => expect(objectAddress(url, options)).toBe(address))

  test('no URL leads to another host or bucket', () => {
    for (const url of ['s3://b.test#/k', 's3://u@b/k', 's3://../k', 's3:///k']) {
      expect(() => bucketAddress(url, {})).toThrow(coded('INVALID_QUERY'))
    }
    expect(() => objectAddress('s3://b/../c/k', {})).toThrow(coded('INVALID_QUERY'))
  })

  test.each([{ endpoint: 's.test' }, { region: 'a/b' }, { partSize: 100 }, { credentials: { accessKeyId: 'a' } }])(
    '%j is refused',
    async (options) => expect(await outcome(openStore('s3://b/', options))).toBe('INVALID_QUERY'),
  )
})
