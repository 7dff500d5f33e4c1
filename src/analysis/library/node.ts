// What Node's modules do. A `node:` prefix is left out.
import type { Library } from './row.js';

export const NODE: Library[] = [
  {
    modules: 'fs fs/promises fs-extra graceful-fs',
    rows: [
      [
        'reads calls(later) gives(data) returns(data)',
        '{,promises.}{readFile,readdir,readlink,realpath,access,exists,glob,readJson,readJSON,pathExists}{,Sync}',
      ],
      ['reads calls(later) gives(data) returns(data)', '{,promises.}{stat,lstat,statfs}{,Sync}'],
      ['pure returns(primitive)', '*.is{File,Directory,SymbolicLink,BlockDevice,CharacterDevice,FIFO,Socket}'],
      [
        'writes calls(later) gives(data) returns(primitive)',
        `{,promises.}{writeFile,appendFile,mkdir,mkdtemp,rm,rmdir,unlink,rename,copyFile,cp,chmod,chown,symlink,link}{,Sync}
         {,promises.}{truncate,utimes,ensureDir,ensureFile,outputFile,outputJson,writeJson,remove,copy,move}{,Sync}`,
      ],
    ],
  },
  {
    modules: 'child_process',
    rows: [['writes calls(later) gives(data) returns(data)', '{exec,execFile,spawn}Sync']],
  },
  {
    modules: 'crypto',
    rows: [
      ['fresh calls(later) gives(data) returns(primitive)', '{,webcrypto.}random{UUID,Int}'],
      ['fresh calls(later) gives(data) returns(data)', 'randomBytes generateKey*'],
      ['fresh changes(0) returns(same,0)', 'randomFill{,Sync} {,webcrypto.}getRandomValues'],
      ['changes(this) returns(same,this)', 'create{Hash,Hmac,Sign,Verify}()*.update'],
      ['changes(this) returns(data)', 'create*()*.{digest,sign,verify,update,final,getAuthTag,setAuthTag,setAAD}'],
      ['pure returns(new)', 'create{Hash,Hmac,Sign,Verify,Cipheriv,Decipheriv,PublicKey,PrivateKey,SecretKey}'],
      ['pure returns(data)', 'hash sign verify timingSafeEqual {scrypt,pbkdf2,hkdf}Sync'],
    ],
  },
  {
    modules: 'path path/posix path/win32 querystring',
    rows: [['pure returns(data)', '*']],
  },
  {
    modules: 'os',
    rows: [
      ['fresh returns(data)', 'freemem uptime loadavg cpus'],
      ['writes returns(primitive)', 'setPriority'],
      ['pure returns(data)', '*'],
    ],
  },
  { modules: 'assert assert/strict', rows: [['pure calls(now) returns(primitive)', '. *']] },
  { modules: 'zlib', rows: [['pure returns(data)', '*Sync']] },
  { modules: 'net', rows: [['pure returns(primitive)', 'isIP isIPv4 isIPv6']] },
  {
    modules: 'dns dns/promises',
    rows: [['reads calls(later) gives(data) returns(data)', '{,promises.}{lookup,resolve*}']],
  },
  { modules: 'url', rows: [['pure returns(data)', 'fileURLToPath pathToFileURL format parse resolve']] },
  { modules: 'module', rows: [['pure returns(new)', 'createRequire createRequire() createRequire().resolve']] },
  {
    modules: 'util',
    rows: [
      ['pure returns(data)', 'inspect format isDeepStrictEqual types.* parseArgs styleText stripVTControlCharacters'],
      ['pure returns(new,0)', 'promisify debuglog'],
      ['logs returns(primitive)', 'debuglog()'],
    ],
  },
  { modules: 'timers/promises', rows: [['pure returns(same,1)', 'setTimeout setImmediate scheduler.*']] },
  {
    modules: 'async_hooks',
    rows: [
      ['pure returns(new)', 'AsyncLocalStorage'],
      ['pure returns(item,this)', 'AsyncLocalStorage().getStore'],
      ['keeps(0) calls(now) returns(result)', 'AsyncLocalStorage().{run,exit,enterWith}'],
    ],
  },
  {
    modules: 'events eventemitter3',
    rows: [
      ['pure returns(new)', '. EventEmitter'],
      [
        'appends(this) keeps(rest) calls(later) returns(same,this)',
        '{,EventEmitter}()*.{on,once,addListener,prependListener}',
      ],
      ['removes(this) returns(same,this)', '{,EventEmitter}()*.{off,removeListener,removeAllListeners}'],
      ['pure returns(primitive)', '{,EventEmitter}().{listenerCount,setMaxListeners}'],
    ],
  },
];

/** Modules that export globals, each with the path under which its exports have their rows. */
export const SAME_AS_GLOBAL: Record<string, string> = {
  process: 'process.',
  console: 'console.',
  buffer: '',
  timers: '',
  perf_hooks: '',
  url: '',
  util: '',
  undici: '',
  'node-fetch': 'fetch',
  'cross-fetch': 'fetch',
};
