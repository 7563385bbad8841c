// Runs in the page. A contender's module exports `start({ cold })`, which gives its `run(workload, urls, take)`;
// `take` gets the values of the workload's `check` column as they come.

const contenders = {
  'parquet-fetch': () => import('./parquet-fetch.js'),
  hyparquet: () => import('./hyparquet.js'),
  'parquet-wasm': () => import('./parquet-wasm.js'),
  'duckdb-wasm': () => import('./duckdb-wasm.js'),
}

const BEAT_MILLISECONDS = 5

function sumOf(values) {
  let sum = 0
  if (values instanceof BigInt64Array) {
    // Word by word, so that the check itself is no stall.
    const words = new Int32Array(values.buffer, values.byteOffset, values.length * 2)
    for (let at = 0; at < words.length; at += 2) sum += (words[at] >>> 0) + words[at + 1] * 2 ** 32
  } else {
    for (let row = 0; row < values.length; row++) sum += Number(values[row])
  }
  return sum
}

function watchStalls() {
  let last = performance.now()
  let longest = 0
  const beat = () => {
    const now = performance.now()
    longest = Math.max(longest, now - last - BEAT_MILLISECONDS)
    last = now
  }
  const timer = setInterval(beat, BEAT_MILLISECONDS)
  return () => {
    clearInterval(timer)
    beat()
    return longest
  }
}

let run

async function load(name, options) {
  run = await (await contenders[name]()).start(options)
}

async function measure(name, workload, urls) {
  const result = { rows: 0, sum: 0 }
  const longestStall = watchStalls()
  const began = performance.now()
  if (workload.cold) await load(name, { cold: true })
  await run(workload, urls, (values) => {
    if (values.length > 0) result.firstRows ??= performance.now() - began
    result.rows += values.length
    result.sum += sumOf(values)
  })
  return { ...result, time: performance.now() - began, stall: longestStall(), began: performance.timeOrigin + began }
}

globalThis.bench = { load, measure }
