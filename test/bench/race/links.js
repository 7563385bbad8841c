const MBIT = 1e6 / 8

/** Settings of the loopback store. */
export const links = {
  phone: { latency: 120, bandwidth: 10 * MBIT, http2: true },
  home: { latency: 40, bandwidth: 50 * MBIT, http2: true },
  wan: { latency: 40, bandwidth: 400 * MBIT, http2: true },
  h1: { latency: 40, bandwidth: 400 * MBIT, tls: true },
  lan: { latency: 2, http2: true },
}

/** Size, footer and data take a round trip each. Undefined without a cap. */
export function floorOf(link, neededBytes) {
  const { latency, bandwidth } = links[link]
  return bandwidth && 3 * latency + (neededBytes / bandwidth) * 1000
}
