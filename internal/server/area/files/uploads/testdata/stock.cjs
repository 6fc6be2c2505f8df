// Uploads a file with tus-js-client in each of its modes, adding only a token.
const fs = require('node:fs')
const { PassThrough } = require('node:stream')
const tus = require('tus-js-client')

const [endpoint, file] = process.argv.slice(2)
const headers = { Authorization: `Bearer ${process.env.TOKEN}` }
const chunkSize = 100000

// A deferred length is for a pipe, whose size the client cannot see.
function send(path, options = {}) {
  const source = fs.createReadStream(file)
  return new Promise((resolve, reject) => {
    const upload = new tus.Upload(options.uploadLengthDeferred ? source.pipe(new PassThrough()) : source, {
      endpoint, headers, metadata: { path }, retryDelays: null,
      onSuccess: () => resolve(upload.url), onError: reject,
      ...(options.stop && { onChunkComplete: () => upload.abort().then(() => resolve(upload.url)) }),
      ...options,
    })
    upload.start()
  })
}

async function status(promise) {
  return promise.then(() => 'success', (error) => error.originalResponse.getStatus())
}

async function main() {
  await send('whole')
  await send('chunked', { chunkSize, uploadDataDuringCreation: true })
  await send('deferred', { chunkSize, uploadLengthDeferred: true })
  await send('resumed', { endpoint: null, uploadUrl: await send('resumed', { chunkSize, stop: true }) })

  const ended = await send('terminated', { chunkSize, stop: true })
  await tus.Upload.terminate(ended, { headers })
  console.log('terminated', await status(send('terminated', { endpoint: null, uploadUrl: ended })))

  const loser = await send('raced', { chunkSize, stop: true })
  await send('raced')
  console.log('raced', await status(send('raced', { uploadUrl: loser, retryDelays: [0] })))
}

main().catch((error) => {
  console.error(error)
  process.exit(1)
})
