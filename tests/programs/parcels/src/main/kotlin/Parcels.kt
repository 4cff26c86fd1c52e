package com.acme

data class Item(val grams: Int, val count: Int = 1)

data class Parcel(val items: List<Item>, val note: String? = null)

interface RateClient {
    suspend fun base(zone: String): Int

    suspend fun surcharge(zone: String): Int
}

open class Parcels(private val rates: RateClient) {
    fun weight(parcel: Parcel, packaging: Int = 50): Int = parcel.items.sumOf { it.grams * it.count } + packaging

    fun noteLength(parcel: Parcel): Int = parcel.note!!.length

    fun heavy(parcel: Parcel): Item = parcel.items.first { it.grams > 500 }

    internal fun isLight(parcel: Parcel): Boolean = weight(parcel) < 100

    suspend fun price(zone: String, grams: Int): Int {
        require(grams > 0) { "no weight" }
        val base = rates.base(zone)
        return if (grams > 1000) base + surcharge(zone) else base
    }

    suspend fun perItem(zone: String, count: Int): Int = rates.base(zone) / count

    open suspend fun perGram(zone: String, grams: Int): Int {
        val base = rates.base(zone)
        return if (grams > 100) 1 else base / grams
    }

    private suspend fun surcharge(zone: String): Int = 2 * rates.surcharge(zone)
}
