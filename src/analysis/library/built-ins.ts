// What the language and the web platform do.
import type { Library } from './row.js';

/** Methods of strings, numbers, arrays, collections, dates, patterns, promises and buffers, by name. */
export const METHODS: Library['rows'] = [
  [
    'pure returns(primitive)',
    `char{At,CodeAt} codePointAt {starts,ends}With includes {index,lastIndex}Of localeCompare normalize pad{Start,End}
     repeat search substr substring trim trim{Start,End,Left,Right} to{,Locale}{Lower,Upper}Case toWellFormed join test
     to{,Locale}String to{Fixed,Precision,Exponential,JSON} to{ISO,UTC,Date,Time,LocaleDate,LocaleTime}String has
     get{,UTC}{FullYear,Month,Date,Day,Hours,Minutes,Seconds,Milliseconds} getTime getTimezoneOffset hasOwnProperty
     isPrototypeOf propertyIsEnumerable equals compare read{Int,UInt,Float,Double,BigInt,BigUInt}* throwIfAborted`,
  ],
  ['pure calls(now) gives(data) returns(primitive)', 'replace replaceAll'],
  ['pure returns(data)', 'split match matchAll exec getAll'],
  ['pure returns(same,this)', 'valueOf subarray'],
  ['pure returns(item,this)', 'at get deref'],
  ['pure returns(copy,this)', 'slice values toReversed'],
  ['pure returns(new,all)', 'concat flat keys entries with toSpliced union intersection difference bind'],
  ['pure calls(now) gives(item) returns(primitive)', 'forEach some every findIndex findLastIndex'],
  ['pure calls(now) gives(item) returns(item,this)', 'find findLast'],
  ['pure calls(now) gives(item) returns(copy,this)', 'filter toSorted'],
  ['pure calls(now) gives(item) returns(results)', 'map flatMap'],
  ['pure calls(now) gives(total) returns(result,1)', 'reduce reduceRight'],
  ['pure calls(now) gives(same) returns(result)', 'then'],
  ['pure calls(now) gives(data) returns(result,this)', 'catch finally'],
  ['appends(this) keeps(arguments) returns(primitive)', 'push unshift append'],
  ['appends(this) keeps(arguments) returns(same,this)', 'add'],
  ['changes(this) keeps(rest) returns(same,this)', 'set'],
  ['changes(this) keeps(0) returns(same,this)', 'fill'],
  ['changes(this) calls(now) gives(item) returns(same,this)', 'sort reverse copyWithin'],
  ['changes(this) returns(primitive)', 'set{,UTC}{FullYear,Month,Date,Hours,Minutes,Seconds,Milliseconds} setTime'],
  ['changes(this) returns(new,this)', 'next'],
  ['removes(this) returns(primitive)', 'delete clear'],
  ['removes(this) returns(item,this)', 'pop shift'],
  ['removes(this) keeps(rest) returns(copy,this)', 'splice'],
];

/** A method of what a global makes, such as `Map().get`, is found in `METHODS` unless it has a row here. */
export const GLOBALS: Library = {
  modules: 'global',
  rows: [
    ['logs returns(primitive)', 'console.* console[] process.stderr.write process.emitWarning'],
    ['clock returns(new)', 'Date'],
    ['clock returns(primitive)', 'Intl.DateTimeFormat().format'],
    ['clock returns(data)', 'Intl.DateTimeFormat().formatToParts'],
    ['fresh returns(primitive)', 'Date.now Math.random performance.now crypto.randomUUID Symbol'],
    ['fresh returns(data)', 'process.{hrtime,hrtime.bigint,uptime,memoryUsage,cpuUsage}'],
    ['fresh changes(0) returns(same,0)', 'crypto.getRandomValues'],
    ['fresh returns(new)', 'crypto.subtle.generateKey'],
    ['pure returns(new)', 'crypto.subtle.*'],
    ['http returns(new)', 'fetch'],
    ['pure returns(data)', '{fetch,Response,Request}(){,.clone()}.{json,text,arrayBuffer,bytes,blob,formData}'],
    ['pure returns(new,this)', '{fetch,Response,Request}().{clone,body.getReader}'],
    ['changes(this) returns(data)', '*.getReader().{read,cancel,releaseLock} *.body.cancel'],
    ['pure returns(primitive)', '*{.headers,Headers(),.searchParams,URLSearchParams()}.get'],
    [
      'pure returns(primitive)',
      `String String.* Number Number.* Boolean BigInt BigInt.* Math.* Date.{parse,UTC} Symbol.for parse{Int,Float}
       is{NaN,Finite} {en,de}codeURI{,Component} atob btoa Array.isArray Object.{is,hasOwn,isFrozen} Reflect.has
       Object.prototype.{hasOwnProperty,toString}.call Buffer.{byteLength,isBuffer,compare} URL.canParse
       process.{cwd,getuid,getgid} Intl.*().{format,compare,select,of}`,
    ],
    ['changes(this) returns(primitive)', 'TextDecoder().decode'],
    ['pure calls(now) returns(primitive)', 'JSON.stringify'],
    [
      'pure calls(now) gives(data) returns(data)',
      'JSON.parse structuredClone Object.{keys,getOwnPropertyNames} Reflect.ownKeys TextEncoder().encode Intl.*().*',
    ],
    ['pure calls(now) returns(new,arguments)', 'Object.groupBy Map.groupBy'],
    ['pure calls(now) gives(item) returns(results,0)', 'Array.from Array.fromAsync'],
    ['pure returns(copy,0)', 'Object.values Set WeakSet Promise.all'],
    ['pure returns(same,0)', 'Object Object.{freeze,seal} Promise.resolve'],
    ['pure returns(item,0)', 'Promise.{race,any} Reflect.get'],
    ['pure calls(now) gives(data) returns(resolved)', 'Promise'],
    ['merges(0) keeps(rest) returns(same,0)', 'Object.assign'],
    ['changes(0) keeps(rest) returns(same,0)', 'Object.{defineProperty,defineProperties,setPrototypeOf} Reflect.set'],
    ['removes(0) returns(primitive)', 'Reflect.deleteProperty'],
    [
      'pure returns(new,arguments)',
      `Map WeakMap WeakRef Array Array.of Object.{entries,fromEntries,create,getPrototypeOf} Promise.{allSettled,reject}
       {,Type,Range,Syntax,Reference,URI,Aggregate}Error DOMException Request Response Response.{json,redirect,error}`,
    ],
    [
      'pure returns(new)',
      `URL URL.parse URLSearchParams Headers FormData Blob File RegExp Text{En,De}coder Abort{Controller,Signal.*}
       Buffer.{from,alloc,allocUnsafe,concat} {Int,Uint,Float}{8,16,32,64}Array{,.from} ArrayBuffer DataView Intl.*
       EventTarget Event Error.captureStackTrace require`,
    ],
    ['changes(this) returns(primitive)', 'AbortController().abort'],
    ['appends(this) keeps(rest) calls(later) gives(data) returns(primitive)', '*.addEventListener'],
    ['removes(this) returns(primitive)', '*.removeEventListener'],
    ['keeps(arguments) calls(later) returns(new)', 'set{Timeout,Interval,Immediate} queueMicrotask process.nextTick'],
    ['changes(0) returns(primitive)', 'clear{Timeout,Interval,Immediate}'],
    ['pure returns(same,this)', 'set{Timeout,Interval,Immediate}().{ref,unref}'],
    ['changes(this) returns(same,this)', 'set{Timeout,Interval}().refresh'],
    ['writes keeps(rest) calls(later) gives(data) returns(primitive)', 'process.{,stdin.,stdout.}{on,once}'],
    ['writes returns(primitive)', 'process.{exit,kill,chdir,stdout.write}'],
  ],
};
