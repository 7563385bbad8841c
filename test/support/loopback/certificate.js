import { generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto'

const DAY = 86_400_000

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)))
  const size = body.length
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255]
  return Buffer.concat([Buffer.from([tag, ...length]), body])
}

const sequence = (...parts) => der(0x30, ...parts)
const objectId = (hex) => der(0x06, Buffer.from(hex, 'hex'))
const utcTime = (time) => der(0x17, `${new Date(time).toISOString().replace(/\D/g, '').slice(2, 14)}Z`)

/** A self-signed X.509 certificate for 127.0.0.1. Node can make keys and signatures, but no certificates. */
export function makeCertificate() {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const ecdsaWithSha256 = sequence(objectId('2a8648ce3d040302'))
  const commonName = sequence(der(0x31, sequence(objectId('550403'), der(0x0c, 'loopback'))))
  const altNames = sequence(objectId('551d11'), der(0x04, sequence(der(0x87, [127, 0, 0, 1]), der(0x82, 'localhost'))))
  const version3 = der(0xa0, der(0x02, [2]))
  const signed = sequence(
    version3,
    der(0x02, [1], randomBytes(8)),
    ecdsaWithSha256,
    commonName,
    sequence(utcTime(Date.now() - DAY), utcTime(Date.now() + DAY)),
    commonName,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(altNames)),
  )
  const certificate = sequence(signed, ecdsaWithSha256, der(0x03, [0], sign('sha256', signed, privateKey)))
  return { cert: new X509Certificate(certificate).toString(), key: privateKey.export({ type: 'pkcs8', format: 'pem' }) }
}
