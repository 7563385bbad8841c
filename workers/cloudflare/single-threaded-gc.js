// Local workerd can spin for ever in V8's parallel garbage collector. Its configuration has `v8Flags` to turn that off,
// but Miniflare has no option for them. Importing this file adds the flag to each configuration that Miniflare sends.

import { Runtime } from 'miniflare'

const WORD = 8
/** The place of `v8Flags` among the pointers of workerd's `Config`. */
const V8_FLAGS = 2
const ELEMENTS = { bytes: 2, pointers: 6 }

/** In Cap'n Proto's encoding. The list starts `distance` words after the pointer. */
function writeListPointer(buffer, at, distance, elements, count) {
  buffer.writeUInt32LE((distance << 2) | 1, at)
  buffer.writeUInt32LE((count << 3) | elements, at + 4)
}

/** Appends a list of one flag to the message's first segment, which holds the `Config`. */
function addV8Flag(message, flag) {
  const start = WORD * Math.ceil((message.readUInt32LE(0) + 2) / 2)
  const words = message.readUInt32LE(4)
  const field = 1 + (message.readInt32LE(start) >> 2) + message.readUInt16LE(start + 4) + V8_FLAGS
  const list = Buffer.alloc(WORD * (1 + Math.ceil((flag.length + 1) / WORD)))
  writeListPointer(list, 0, 0, ELEMENTS.bytes, flag.length + 1)
  list.write(flag, WORD)
  const end = start + WORD * words
  const result = Buffer.concat([message.subarray(0, end), list, message.subarray(end)])
  result.writeUInt32LE(words + list.length / WORD, 4)
  writeListPointer(result, start + WORD * field, words - field - 1, ELEMENTS.pointers, 1)
  return result
}

const { updateConfig } = Runtime.prototype
Runtime.prototype.updateConfig = function (message, ...rest) {
  return updateConfig.call(this, addV8Flag(message, '--single-threaded-gc'), ...rest)
}
