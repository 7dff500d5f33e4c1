// What the clients of databases and web services do. Making one counts as pure: it connects when it is first used.
import type { Library } from './row.js';

const SQL_WRITES = '{insert,update,upsert,del,delete,truncate,increment,decrement,merge,forUpdate}';

const DATABASES: Library[] = [
  {
    modules: 'pg mysql2 mysql2/promise @neondatabase/serverless @vercel/postgres @libsql/client',
    rows: [
      ['pure returns(new)', 'Pool Client createPool createClient neon'],
      ['sql calls(later) gives(data) returns(data)', '{Pool,createPool,createClient}().{query,execute} neon() sql'],
      // A statement on one connection may open a transaction or change a setting.
      ['sql changes(this) calls(later) gives(data) returns(data)', '*().{query,execute}'],
    ],
  },
  {
    modules: 'postgres',
    rows: [
      ['pure returns(new)', '.'],
      ['lazy sql returns(data)', '() ().unsafe'],
    ],
  },
  {
    modules: 'better-sqlite3 sqlite bun:sqlite',
    rows: [
      ['pure returns(new,this)', '. Database DatabaseSync *().prepare Database().query'],
      ['sql changes(this) returns(data)', '*().{get,all,run,exec}'],
    ],
  },
  {
    modules: 'knex',
    data: '*().first().*.* *()[].* {,knex}()().*().{map,flatMap,filter,find,some,every,slice,forEach,reduce}',
    rows: [
      ['pure returns(new)', '. knex'],
      ['lazy sql returns(new)', '*().raw'],
      ['pure calls(now) gives(data) returns(result)', '*.{then,catch,finally}'],
      ['lazy writes changes(this) returns(same,this)', `{,knex}()()*.${SQL_WRITES}`],
      ['lazy writes returns(new)', `{,knex}().${SQL_WRITES}`],
      ['lazy reads returns(new)', '{,knex}() {,knex}().{select,from,table}'],
      [
        'lazy reads changes(this) calls(now) gives(data) returns(same,this)',
        '*().{select,from,first,pluck,distinct,where,where{In,Not,Null,NotNull,Like},{and,or}Where,{,left,inner}{J,j}oin} *().{orderBy,groupBy,limit,offset,count,sum,min,max,avg,returning,into}',
      ],
    ],
  },
  {
    modules: 'drizzle-orm/* kysely @supabase/supabase-js',
    rows: [
      ['pure returns(new)', 'drizzle Kysely createClient'],
      ['pure calls(now) gives(data) returns(result)', '*.{then,catch,finally}'],
      ['lazy writes returns(new)', `*().{${SQL_WRITES},insertInto,updateTable,deleteFrom,rpc}{,()*}`],
      [
        'lazy reads returns(new)',
        '*().{from,select,selectDistinct,selectFrom}{,()*} *().query.*.find{Many,First}{,()*}',
      ],
    ],
  },
  { modules: 'drizzle-orm', rows: [['pure returns(new,arguments)', '*']] },
  {
    modules: '@prisma/client',
    rows: [
      ['pure returns(new)', 'PrismaClient'],
      ['lazy reads returns(data)', 'PrismaClient().*.{find{Unique,First}{,OrThrow},findMany,count,aggregate,groupBy}'],
      ['lazy writes returns(data)', 'PrismaClient().*.{create,update,delete}{,Many} PrismaClient().*.upsert'],
      ['lazy sql returns(data)', 'PrismaClient().${query,execute}Raw{,Unsafe}'],
    ],
  },
  {
    modules: 'mongodb',
    rows: [
      ['fresh returns(new)', 'ObjectId'],
      ['pure returns(new)', 'MongoClient *.db *.collection *.collection().find'],
      ['changes(this) returns(same,this)', '*.find()*.{sort,limit,skip,project}'],
      ['reads returns(data)', '*.find()*.toArray *.collection().{findOne,countDocuments,distinct}'],
      ['writes changes(0) returns(data)', '*.collection().insert{One,Many}'],
      ['writes returns(data)', '*.collection().{{update,delete}{One,Many},replaceOne,findOneAnd*,bulkWrite}'],
    ],
  },
  {
    modules: 'mongoose',
    rows: [
      ['pure returns(new)', 'Schema model'],
      ['lazy writes returns(new)', 'model().{{update,delete}{One,Many},find{One,ById}And*}'],
      ['lazy reads returns(new)', 'model().{find,findOne,findById,countDocuments,exists,distinct}'],
      ['lazy reads changes(this) returns(same,this)', 'model().find{,One,ById}()*.{sort,limit,skip,select,lean,exec}'],
      ['writes returns(new)', 'model().{create,insertMany}'],
    ],
  },
  {
    modules: 'redis ioredis iovalkey @upstash/redis',
    rows: [
      ['pure returns(new)', '. Redis createClient'],
      [
        'reads returns(data)',
        '*().{get,mget,mGet,exists,ttl,keys,scan,ping,h{get,Get,getall,GetAll},l{range,Range,len,Len},s{members,Members},z{range,Range}}',
      ],
      [
        'writes returns(data)',
        '*().{set,setex,setEx,del,expire,incr,decr,incrby,incrBy,publish,h{set,Set,del,Del},{l,r}{push,Push,pop,Pop},{s,z}{add,Add,rem,Rem}}',
      ],
    ],
  },
];

const SERVICES: Library[] = [
  {
    modules: 'axios',
    rows: [
      ['pure returns(new)', 'create'],
      ['pure returns(primitive)', 'isAxiosError isCancel'],
      ['reads returns(data)', '{,create().}{get,head,options}'],
      ['writes returns(data)', '{,create().}{post,put,patch,delete}{,Form}'],
      ['http returns(data)', '. create() {,create().}request'],
      ['appends(this) keeps(arguments) calls(later) gives(data) returns(primitive)', '*interceptors.*.use'],
    ],
  },
  {
    modules: 'got ky ofetch',
    rows: [
      ['pure returns(new)', '{,ofetch.}{create,extend}'],
      ['pure returns(data)', '*().{json,text}'],
      ['reads returns(new)', '{,create().,extend().}{get,head}'],
      ['writes returns(new)', '{,create().,extend().}{post,put,patch,delete}'],
      ['http returns(new)', '. ofetch {,ofetch.}{create,extend}()'],
    ],
  },
  {
    modules: 'octokit @octokit/rest @octokit/core',
    rows: [
      ['pure returns(new)', 'Octokit'],
      ['reads returns(data)', 'Octokit().*.{get,list,compare}* Octokit().{,rest.}search.*'],
      ['writes calls(now) gives(data) returns(data)', 'Octokit().{request,graphql,paginate} Octokit().rest.*.*'],
      ['writes returns(data)', 'Octokit().{issues,pulls,repos,git,actions,users,orgs,gists,search}.*'],
    ],
  },
  // These keep nothing from one call to the next but their credentials.
  {
    modules:
      'stripe @notionhq/client @slack/web-api openai @anthropic-ai/sdk resend @linear/sdk twilio graphql-request',
    rows: [
      ['pure returns(new)', '. Stripe Client WebClient OpenAI Anthropic Resend LinearClient GraphQLClient gql'],
      ['changes(this) keeps(arguments) returns(same,this)', '*().set*'],
      ['reads returns(data)', '*().*.{retrieve,list,search,info,history,replies}'],
      ['writes returns(new)', '*().*'],
    ],
  },
  {
    modules: '@aws-sdk/client-* @aws-sdk/lib-dynamodb',
    rows: [
      ['pure returns(new,arguments)', '*Client *Command DynamoDBDocumentClient.from'],
      ['writes returns(new)', '*().send'],
    ],
  },
];

export const CLIENTS: Library[] = [...DATABASES, ...SERVICES];
