import{a,b}from"./chunk-4AWUYUF6.js";export{a as relocate,b as shrink};//node-do-not-add-exception-line
