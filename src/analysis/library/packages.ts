// What common packages do, apart from the clients of databases and services.
import type { Library } from './row.js';

const LEVELS = '{trace,debug,verbose,silly,info,http,notice,success,log,warn,warning,error,fatal}';

export const PACKAGES: Library[] = [
  {
    modules: 'pino winston bunyan consola loglevel log4js tslog signale @logtape/logtape',
    rows: [
      ['logs returns(primitive)', `{,*.}${LEVELS}`],
      ['pure returns(new)', '. pino createLogger getLogger Logger format.* transports.* destination *.child *.withTag'],
      ['pure returns(primitive)', '*.isLevelEnabled'],
    ],
  },
  {
    modules: 'debug',
    rows: [
      ['pure returns(new)', '. ()*.extend'],
      ['logs returns(primitive)', '() ()*.extend()'],
    ],
  },
  {
    modules: '@opentelemetry/api @sentry/node prom-client',
    rows: [
      ['logs calls(now) gives(data) returns(result)', '*.startActiveSpan context.with startSpan withScope'],
      ['reads returns(data)', '*.metrics *.get'],
      [
        'counts returns(primitive)',
        '*().{inc,dec,set,observe,add,record,reset,zero,setToCurrentTime} *.startTimer() capture*',
      ],
      ['counts returns(new)', '*.startTimer metrics.{count,increment,gauge,distribution}'],
      ['logs returns(new)', '*'],
    ],
  },
  {
    modules: 'zod zod/* valibot yup joi @sinclair/typebox superstruct arktype zod-to-json-schema',
    rows: [
      // An unchecked part of the input comes back as it is.
      ['pure calls(now) returns(copy,arguments)', '{,*.}parse{,Async} zodToJsonSchema {,*.}toJSONSchema'],
      ['pure calls(now) returns(new,arguments)', '{,*.}{safeParse,safeParseAsync,validate,validateSync}'],
      ['pure calls(later) gives(data) returns(new)', '. *'],
    ],
  },
  {
    modules: 'ajv ajv/*',
    rows: [['pure returns(new)', '. Ajv *().compile *().compile() *().validate *().errorsText']],
  },
  {
    modules: 'uuid nanoid nanoid/* ulid ulidx cuid @paralleldrive/cuid2 short-uuid',
    rows: [
      ['pure returns(primitive)', 'v3 v5 validate version isCuid'],
      ['pure returns(new)', 'customAlphabet monotonicFactory init'],
      ['fresh returns(primitive)', '. *'],
    ],
  },
  {
    modules: 'dayjs moment moment-timezone luxon',
    rows: [
      ['clock returns(new)', '. utc DateTime.{local,utc} DateTime.from{ISO,SQL,Format,Object}'],
      ['fresh returns(new)', 'DateTime.now now tz *.diffNow'],
      [
        'fresh returns(primitive)',
        '*.{fromNow,toNow,toRelative,toRelativeCalendar,calendar} *.is{Today,Tomorrow,Yesterday}',
      ],
      [
        'pure returns(primitive)',
        '*().{format,toFormat,toISO*,toJSON,toString,toLocaleString,toMillis,unix,valueOf,isValid}',
      ],
    ],
  },
  {
    modules: 'dayjs moment moment-timezone',
    rows: [['clock returns(primitive)', '*().{diff,from,to,isBefore,isAfter,isSame,isSameOr*}']],
  },
  // A moment changes in place. The others give a new date.
  {
    modules: 'moment moment-timezone',
    rows: [
      ['pure returns(data)', '*.{toDate,is*}'],
      ['pure returns(new)', '*.clone duration'],
      ['changes(this) returns(same,this)', '*().*'],
    ],
  },
  { modules: 'dayjs luxon', rows: [['pure returns(new)', '*']] },
  {
    modules: 'date-fns date-fns-tz',
    rows: [
      [
        'fresh returns(data)',
        '*Now* is{Today,Tomorrow,Yesterday,Past,Future,This*} {start,end}Of{Today,Tomorrow,Yesterday}',
      ],
      ['pure returns(data)', '*'],
    ],
  },
  {
    modules: 'lodash lodash-es',
    rows: [
      ['pure returns(data)', 'cloneDeep is* {camel,kebab,snake,start}Case capitalize escape truncate range sum clamp'],
      ['pure returns(any,arguments)', 'get first last head'],
      [
        'pure calls(now) returns(new,arguments)',
        `pick{,By} omit{,By} {group,key,sort,order,uniq,count,sum}By uniq chunk compact flatten map mapValues filter
         difference intersection union zip clone`,
      ],
      ['merges(0) keeps(rest) returns(same,0)', 'merge assign defaults defaultsDeep'],
      ['changes(0) keeps(rest) returns(same,0)', 'set unset'],
    ],
  },
  {
    modules: `chalk picocolors kleur semver minimatch micromatch picomatch diff ms bytes slugify he qs mime mime-types
      papaparse csv-parse/sync csv-stringify/sync html-to-text json5 jsonc-parser cookie strip-ansi dedent`,
    rows: [['pure calls(now) gives(data) returns(data)', '. *']],
  },
  {
    modules: 'yaml js-yaml toml smol-toml marked',
    rows: [['pure returns(data)', 'marked {,marked.}parse stringify load dump']],
  },
  { modules: 'glob fast-glob globby', rows: [['reads returns(data)', '. glob globby {glob,globby}Sync sync']] },
  {
    modules: 'jsonwebtoken jose',
    rows: [
      ['pure returns(data)', 'decode decodeJwt decodeProtectedHeader'],
      ['pure returns(new)', 'createRemoteJWKSet createLocalJWKSet import{JWK,SPKI,PKCS8}'],
      ['reads calls(now) gives(data) returns(data)', 'verify jwtVerify'],
      ['fresh returns(primitive)', 'sign'],
    ],
  },
  {
    modules: 'lru-cache quick-lru node-cache',
    rows: [
      ['pure calls(later) returns(new)', '. LRUCache'],
      ['pure returns(item,this)', '*().{get,peek}'],
      ['pure returns(primitive)', '*().has'],
      ['pure returns(new,this)', '*().{keys,values,entries}'],
      ['changes(this) keeps(rest) returns(same,this)', '*().set'],
      ['removes(this) returns(primitive)', '*().{delete,del,clear,flushAll}'],
    ],
  },
  {
    modules: 'express fastify hono koa @koa/router',
    rows: [
      ['pure returns(new)', '. Router Hono fastify Fastify json urlencoded text raw static'],
      [
        'appends(this) keeps(arguments) calls(later) gives(data) returns(same,this)',
        '{,Router,Hono,fastify,Fastify}().{use,all,get,post,put,patch,delete,options,head,route,addHook}',
      ],
    ],
  },
];
