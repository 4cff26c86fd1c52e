package com.acme;

@interface Inject {}
