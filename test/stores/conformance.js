// What every store must do. Each check gets an empty store, runs in the store's own runtime, and returns what it saw.
import { encode, listed, MIB, noise, outcome, paths, put, readBytes, readText, sameBytes } from './bytes.js'

const ODD_PATHS = [
  '100%.bin',
  'a b.bin',
  'a%20b.bin',
  'a+b.bin',
  'k=v/x&y<z>.bin',
  "q?#'(1)*[2]{3}.bin",
  'é/日本.bin',
  'ｚ.bin',
  '😀.bin',
]
const ESCAPES = ['../x', 'a/../../x', '/x', 'a//x', '.', '..', 'a/', '..\\x', 'a\0b']
const LARGE = 17 * MIB + 3

async function race(store, contents) {
  const writers = await Promise.all(contents.map(() => store.createAtomic('prize')))
  await Promise.all(writers.map((writer, i) => writer.write(contents[i])))
  const outcomes = await Promise.all(writers.map((writer) => outcome(writer.commit())))
  const holdsWinner = sameBytes(await readBytes(store, 'prize'), contents[outcomes.indexOf('ok')])
  return { outcomes: outcomes.sort(), holdsWinner, paths: await paths(store) }
}

export const checks = {
  'shows a file only after commit': {
    async run(store) {
      const writer = await store.createAtomic('a/b/file')
      await writer.write(encode('hello '))
      await writer.write(encode('world'))
      const before = [await store.exists('a/b/file'), await listed(store)]
      await writer.commit()
      return [before, await store.exists('a/b/file'), await listed(store), await readText(store, 'a/b/file')]
    },
    expected: [[false, []], true, [{ path: 'a/b/file', size: 11 }], 'hello world'],
  },
  'keeps an empty file': {
    async run(store) {
      await (await store.createAtomic('empty')).commit()
      return [await listed(store), await readText(store, 'empty')]
    },
    expected: [[{ path: 'empty', size: 0 }], ''],
  },
  'reads ranges, clamped to the size': {
    async run(store) {
      await put(store, 'digits', '0123456789')
      const file = await store.open('digits')
      file.seek(-2, 'end')
      const pieces = [await file.readAt(3, 4), await file.read(100), await file.read(1), await file.readAt(0, 0)]
      return pieces.map((piece) => new TextDecoder().decode(piece))
    },
    expected: ['3456', '89', '', ''],
  },
  'lists recursively by prefix, in order, without folders': {
    async run(store) {
      await store.mkdirs('hollow/inside')
      await store.mkdirs('hollow/inside/')
      for (const path of ['b/2', 'a/z/1', 'a.x', 'ab/3', 'a/.hidden']) await put(store, path, path)
      return Promise.all([undefined, 'a/', 'a', 'a/.', 'none/', 'a.x/'].map((prefix) => paths(store, prefix)))
    },
    expected: [
      ['a.x', 'a/.hidden', 'a/z/1', 'ab/3', 'b/2'],
      ['a/.hidden', 'a/z/1'],
      ['a.x', 'a/.hidden', 'a/z/1', 'ab/3'],
      ['a/.hidden'],
      [],
      [],
    ],
  },
  'takes odd characters literally': {
    async run(store) {
      for (const path of ODD_PATHS) await put(store, path, path)
      const contents = await Promise.all(ODD_PATHS.map((path) => readText(store, path)))
      return [
        await paths(store),
        contents,
        await paths(store, 'a '),
        await paths(store, 'a+'),
        await paths(store, 'é/'),
      ]
    },
    expected: [ODD_PATHS, ODD_PATHS, ['a b.bin'], ['a+b.bin'], ['é/日本.bin']],
  },
  'deletes one file, and a missing one quietly': {
    async run(store) {
      await put(store, 'd/gone', 'x')
      await put(store, 'd/kept', 'x')
      for (const path of ['d/gone', 'd/gone', 'never/there']) await store.delete(path)
      return [await paths(store), await store.exists('d/gone'), await outcome(store.open('d/gone'))]
    },
    expected: [['d/kept'], false, 'NOT_FOUND'],
  },
  'does not take a folder for a file': {
    async run(store) {
      await put(store, 'folder/file', 'x')
      return [
        await store.exists('folder'),
        await store.exists('folder/file/below'),
        await outcome(store.open('folder')),
      ]
    },
    expected: [false, false, 'NOT_FOUND'],
  },
  'overwrites only when told to': {
    async run(store) {
      await put(store, 'f', 'old')
      const refused = await outcome(put(store, 'f', 'new'))
      const writer = await store.createAtomic('f', { overwrite: true })
      await writer.write(encode('newer'))
      const during = await readText(store, 'f')
      await writer.commit()
      return [refused, during, await readText(store, 'f'), await paths(store)]
    },
    expected: ['ALREADY_EXISTS', 'old', 'newer', ['f']],
  },
  'notices a rewrite of the same size': {
    async run(store) {
      const outcomes = new Set()
      await put(store, 'f', 'v0')
      for (let version = 1; version < 10; version++) {
        const file = await store.open('f')
        await put(store, 'f', `v${version}`, { overwrite: true })
        outcomes.add(await outcome(file.read(2)))
      }
      return [...outcomes]
    },
    expected: ['FILE_CHANGED'],
  },
  'leaves nothing after abort, which is safe twice and after commit': {
    async run(store) {
      const dropped = await store.createAtomic('dropped')
      await dropped.write(encode('x'))
      await Promise.all([dropped.abort(), dropped.abort()])
      const kept = await store.createAtomic('kept')
      await kept.commit()
      await kept.abort()
      const late = [dropped.commit(), dropped.write(encode('x')), kept.write(encode('x')), kept.commit()]
      return [await Promise.all(late.map(outcome)), await paths(store)]
    },
    expected: [['INVALID_QUERY', 'INVALID_QUERY', 'INVALID_QUERY', 'ok'], ['kept']],
  },
  'never commits after a failed write': {
    async run(store) {
      const writer = await store.createAtomic('f')
      const steps = [writer.write(encode('half')), writer.write('text'), writer.commit()]
      return [await Promise.all(steps.map(outcome)), await paths(store)]
    },
    expected: [['ok', 'INVALID_QUERY', 'INVALID_QUERY'], []],
  },
  'keeps the order of writes, and lets a buffer be reused': {
    async run(store) {
      const writer = await store.createAtomic('f')
      const buffer = encode('-ab-').subarray(1, 3)
      await writer.write(buffer)
      buffer.set(encode('cd'))
      await Promise.all([
        writer.write(buffer),
        writer.write(new Uint8Array()),
        writer.write(encode('e')),
        writer.commit(),
      ])
      return readText(store, 'f')
    },
    expected: 'abcde',
  },
  'lets one of five racing writers win': {
    run: (store) => race(store, ['a', 'b', 'c', 'd', 'e'].map(encode)),
    expected: { outcomes: [...Array(4).fill('ALREADY_EXISTS'), 'ok'], holdsWinner: true, paths: ['prize'] },
  },
  'lets one writer win when all write the same bytes': {
    run: (store) => race(store, ['a', 'a', 'a'].map(encode)),
    expected: { outcomes: ['ALREADY_EXISTS', 'ALREADY_EXISTS', 'ok'], holdsWinner: true, paths: ['prize'] },
  },
  'lets one of two large racing writers win': {
    run: (store) => race(store, [noise(9 * MIB, 1), noise(9 * MIB, 2)]).catch((error) => error.code),
    expected: { outcomes: ['ALREADY_EXISTS', 'ok'], holdsWinner: true, paths: ['prize'] },
    withoutLargePrecondition: 'UNSUPPORTED',
  },
  'writes a file of several parts, and aborts another': {
    async run(store) {
      const bytes = noise(LARGE)
      const writer = await store.createAtomic('large', { overwrite: true })
      for (let at = 0; at < LARGE; at += 3_000_001) await writer.write(bytes.subarray(at, at + 3_000_001))
      const during = await paths(store)
      await writer.commit()
      const second = await store.createAtomic('large', { overwrite: true })
      await second.write(noise(9 * MIB, 2))
      await second.abort()
      return [during, await listed(store), sameBytes(await readBytes(store, 'large'), bytes)]
    },
    expected: [[], [{ path: 'large', size: LARGE }], true],
  },
  'refuses paths that leave the root': {
    async run(store) {
      const calls = ['open', 'createAtomic', 'exists', 'delete'].flatMap((method) =>
        ESCAPES.map((path) => store[method](path)),
      )
      const others = [
        store.mkdirs('../x'),
        paths(store, '../'),
        paths(store, '/'),
        store.createAtomic(''),
        store.open(7),
      ]
      return [...new Set(await Promise.all([...calls, ...others].map(outcome)))]
    },
    expected: ['INVALID_QUERY'],
  },
}
