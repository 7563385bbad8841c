// Runs in the page. A contender's module exports `start(workload, options)`, which gives some of:
//
//   scan(urls, take)          calls `take(values, texts)` as rows come, with the values of the workload's `check` column
//                             and a function that gives those of its `text` column
//   aggregate(urls, query)    gives each group's `{ key, trips, revenue }`
//   warmUp(bytes)             reads a small file from memory

import { watchStalls } from './stalls.js'

const contenders = {
  'parquet-fetch': () => import('./parquet-fetch.js'),
  baseline: () => import('./parquet-fetch.js?baseline'),
  hyparquet: () => import('./hyparquet.js'),
  icebird: () => import('./icebird.js'),
  'parquet-wasm': () => import('./parquet-wasm.js'),
  'duckdb-wasm': () => import('./duckdb-wasm.js'),
  'duckdb-whole': () => import('./duckdb-whole.js'),
}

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

let contender

async function start({ name, workload, options }) {
  contender = await (await contenders[name]()).start(workload, options)
}

async function load(entry) {
  await start(entry)
  await contender.warmUp(await (await fetch('warm-up.parquet')).arrayBuffer())
}

async function measure(entry, urls) {
  const { workload } = entry
  const answer = { rows: 0, sum: 0 }
  const [texts, groups] = [[], []]
  let firstRows
  const longestStall = watchStalls()
  const began = performance.now()
  if (workload.firstVisit) await start(entry)
  if (workload.aggregates) {
    for (const query of workload.aggregates) {
      groups.push(await contender.aggregate(urls, query))
      firstRows ??= performance.now() - began
    }
  } else {
    await contender.scan(urls, (values, textsOf) => {
      if (values.length > 0) firstRows ??= performance.now() - began
      answer.rows += values.length
      answer.sum += sumOf(values)
      if (workload.text) texts.push(textsOf)
    })
  }
  const times = { time: performance.now() - began, firstRows, stall: longestStall() }
  answer.texts = texts.flatMap((textsOf) => [...textsOf()]).sort()
  answer.groups = groups.flat().map(({ key, trips, revenue }) => [key, trips, revenue].map(Number))
  return { ...times, answer, began: performance.timeOrigin + began }
}

globalThis.bench = { load, measure }
