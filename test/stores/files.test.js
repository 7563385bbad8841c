import { mkdir, mkdtemp, readdir, rm, symlink, utimes, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { openStore } from 'parquet-fetch/store'
import { afterEach, beforeEach, expect, test } from 'vitest'
import { createFileStore } from '../../src/stores/fs.ts'
import { encode, outcome, paths, put } from './bytes.js'

let folder
let store
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'files [é] 100%-'))
  store = await openStore(pathToFileURL(folder))
})
afterEach(() => rm(folder, { recursive: true }))

test('no temporary file outlives its writer', async () => {
  await put(store, 'a b', 'x')
  await put(store, 'a b', 'y', { overwrite: true })
  expect(await outcome(put(store, 'a b', 'z'))).toBe('ALREADY_EXISTS')
  const writer = await store.createAtomic('c')
  await writer.write(encode('x'))
  await writer.abort()
  expect(await readdir(folder)).toEqual(['a b'])
})

test('a rewrite in place that restores size and time is a change', async () => {
  const rewrite = async (text) => {
    await writeFile(join(folder, 'f'), text)
    await utimes(join(folder, 'f'), 1000, 1000)
  }
  await rewrite('old')
  const file = await store.open('f')
  // File times move in ticks of a few milliseconds.
  await new Promise((resolve) => setTimeout(resolve, 20))
  await rewrite('new')
  expect(await outcome(file.read(3))).toBe('FILE_CHANGED')
})

test('listings follow links, but not in circles or to nowhere', async () => {
  await put(store, 'd/f', 'x')
  await symlink(folder, join(folder, 'd/up'))
  await symlink(join(folder, 'd'), join(folder, 'e'))
  await symlink(join(folder, 'missing'), join(folder, 'broken'))
  expect(await paths(store)).toEqual(['d/f', 'e/f'])
})

test('a listing goes no deeper than it is asked to', async () => {
  for (const path of ['a', 'd/b', 'd/e/c']) await put(store, path, 'x')
  const names = []
  for await (const { url } of createFileStore().list(`${pathToFileURL(folder)}/`, undefined, 1)) names.push(url.at(-1))
  expect(names.sort()).toEqual(['a', 'b'])
})

test('folders are real, and a file never replaces or deletes one', async () => {
  await store.mkdirs('a/b')
  await mkdir(join(folder, 'a/b/c'))
  await store.delete('a')
  expect(await outcome(put(store, 'a', 'x', { overwrite: true }))).toBe('ALREADY_EXISTS')
  expect(await readdir(folder, { recursive: true })).toEqual(['a', join('a/b'), join('a/b/c')])
})
