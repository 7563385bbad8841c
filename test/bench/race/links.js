const MBIT = 1e6 / 8

/** Settings of the loopback store. */
export const links = {
  wan: { latency: 40, bandwidth: 400 * MBIT, http2: true },
  h1: { latency: 40, bandwidth: 400 * MBIT, tls: true },
  lan: { latency: 2, http2: true },
}

/** Size, footer and data take a round trip each; a second visit needs only the last. Undefined without a cap. */
export function floorOf(link, workload, neededBytes) {
  const { latency, bandwidth } = links[link]
  return bandwidth && (workload.secondVisit ? 1 : 3) * latency + (neededBytes / bandwidth) * 1000
}
